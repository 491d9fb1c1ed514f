/* Walks a running Lua through a reader that damages what it reads, as a sample may find a state half way through a
 * change. It is linked with the walk's sources. Prints the calls that a sound walk found, and the most reads of any. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtimes/lua/names.h"

#ifndef RELEASE
#define RELEASE 50404
#endif

static struct jd_lua_layout layout = {.release = RELEASE};
static uintptr_t stack_top;
static long reads, damage_period;

static bool read_damaged(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    reads++;
    if (process_vm_readv(getpid(), &(struct iovec){to, size}, 1, &(struct iovec){(void *)address, size}, 1, 0) !=
        (ssize_t)size)
        return false;
    if (damage_period && size && random() % damage_period == 0)
        ((unsigned char *)to)[(size_t)random() % size] ^= (unsigned char)(1 << random() % 8);
    return true;
}

static uint32_t walk_and_name(void) {
    static struct jd_lua_walk walk;
    static struct jd_lua_names names;
    walk.reader.memory = (struct jd_memory){read_damaged, NULL, false};
    walk.layout = &layout;
    walk.thread = (struct jd_lua_thread){(uintptr_t)__builtin_frame_address(0), .stack_top = stack_top};
    jd_lua_walk(&walk);
    jd_lua_names_start(&names, &walk);
    for (uint32_t index = 0; index < walk.count; index++)
        jd_lua_names_want(&names, &walk.calls[index].function);
    jd_lua_names_search(&names);
    for (const struct jd_lua_call *call = walk.calls; call < walk.calls + walk.count; call++) {
        char name[JD_LUA_NAME_BYTES];
        char file[JD_LUA_FILE_BYTES];
        jd_lua_name_of(&names, &call->function, name);
        jd_lua_file_of(&walk.reader, &call->function, file);
        walk.reader.objects->line(&walk.reader, &call->function, call->position);
    }
    return walk.count;
}

static int probe(lua_State *lua) {
    uint32_t calls = walk_and_name();
    long most_reads = 0;
    for (long round = (long)luaL_checknumber(lua, 1); round > 0; round--) {
        damage_period = 4 << round % 6;
        reads = 0;
        walk_and_name();
        most_reads = reads > most_reads ? reads : most_reads;
    }
    printf("%u %ld\n", calls, most_reads);
    return 0;
}

int main(int count, char **arguments) {
    stack_top = (uintptr_t)__builtin_frame_address(0);
    layout.code_start = (uintptr_t)lua_gettop - (256 << 10);
    layout.code_end = (uintptr_t)lua_gettop + (256 << 10);
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "probe", probe);
    bool failed = luaL_dostring(lua, arguments[count - 1]);
    lua_close(lua);
    return failed;
}
