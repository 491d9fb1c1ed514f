#include "runtimes/lua/inprocess/counts.h"

#include <stdlib.h>

#include "inprocess/agent/runtimes/report.h"
#include "runtimes/lua/inprocess/function_sites.h"

enum { LUA_MASKCALL = 1, LUAJIT_ENGINE_OFF = 0 };

typedef void debug_hook(uintptr_t state, void *event);

static void (*set_hook)(uintptr_t state, debug_hook *hook, int mask, int count);
static int (*set_jit_mode)(uintptr_t state, int index, int mode); /* null unless it is LuaJIT */
static char *(*real_getenv)(const char *name);

/* A copy of the first walk's reader that knew the build. `objects` is stored last. */
static struct jd_lua_reader known;

struct jd_hook jd_lua_hooks[3];

void jd_lua_note_lost_calls(void) {
    if (jd_self())
        STORE(jd_process.segment->header.calls_lost, true);
}

/* Lua has called the hook, so the function is sound. */
static bool read_directly(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    const void *from = (const void *)(uintptr_t)address;
    if (size == sizeof(uint64_t))
        __builtin_memcpy(to, from, sizeof(uint64_t));
    else
        for (size_t at = 0; at < size; at++)
            ((unsigned char *)to)[at] = ((const volatile unsigned char *)from)[at];
    return true;
}

static uint32_t name_called_function(uintptr_t state) {
    struct jd_lua_buffer *buffer = jd_self() ? jd_lua_walk_own_thread(NULL) : NULL;
    if (!buffer)
        return JD_LUA_NO_ROOM;
    struct jd_lua_reader *reader = &buffer->walk.reader;
    struct jd_lua_function function;
    uint32_t site = JD_LUA_NO_ROOM;
    if (reader->puc && reader->objects->function(reader, reader->objects->called(reader, state), &function)) {
        STORE(known.puc, reader->puc);
        RELEASE(known.objects, reader->objects);
        jd_lua_names_start(&buffer->names, &buffer->walk);
        site = jd_lua_find_site(buffer, &function);
        jd_lua_names_search(&buffer->names);
        site = site == JD_LUA_NOT_SEEN ? jd_lua_add_site(buffer, &function) : site;
    }
    jd_lua_release_buffer(buffer);
    return site;
}

static void jd_count_call_of_lua(uintptr_t state, void *event) {
    (void)event;
    /* Compiled code calls no hook. This is done each time, since a script may turn the compiler on again. */
    if (set_jit_mode)
        set_jit_mode(state, 0, LUAJIT_ENGINE_OFF);
    struct jd_lua_reader reader = {{read_directly, NULL, false}, .objects = ACQUIRE(known.objects)};
    reader.puc = LOAD(known.puc);
    struct jd_lua_function function;
    uint32_t site = JD_LUA_NOT_SEEN;
    if (reader.objects && reader.objects->function(&reader, reader.objects->called(&reader, state), &function))
        site = jd_lua_recent_site(&reader, &function);
    if (site == JD_LUA_NOT_SEEN)
        site = name_called_function(state);
    if (site == JD_LUA_NO_ROOM)
        jd_lua_note_lost_calls();
    else if (site != JD_LUA_NAMELESS)
        jd_runtime_count_call(site);
}

/* Coroutines inherit the hook. */
static uintptr_t hook_new_state(const struct jd_call *call) {
    uintptr_t state = jd_call_real(call);
    if (state)
        set_hook(state, jd_count_call_of_lua, LUA_MASKCALL, 0);
    return state;
}

static void hook_running_state(void) {
    struct jd_lua_buffer *buffer = jd_self() ? jd_lua_walk_own_thread(NULL) : NULL;
    if (!buffer)
        return;
    const struct jd_lua_walk *walk = &buffer->walk;
    uintptr_t state = walk->state_count && !walk->has_hook ? (uintptr_t)walk->states[0].address : 0;
    jd_lua_release_buffer(buffer);
    if (state)
        set_hook(state, jd_count_call_of_lua, LUA_MASKCALL, 0);
}

/* A program that has Lua linked in makes its states by calls that cannot be hooked. But Lua reads this variable as it
 * opens its standard libraries, before any script runs. */
static char *getenv_for_lua(const char *name) {
    if (jd_starts_with(name, "LUA_PATH"))
        hook_running_state();
    return real_getenv(name);
}

static void hook_getenv(const struct jd_dynamic *program) {
    static const struct jd_hook IMPORTS[] = {{"getenv", .replacement = (void *)getenv_for_lua}, {0}};
    /* A program that takes the function's address may have made its own PLT entry that address. */
    bool is_plt_entry = (uintptr_t)getenv >= jd_lua_layout.code_start && (uintptr_t)getenv < jd_lua_layout.code_end;
    real_getenv = is_plt_entry ? (__typeof__(real_getenv))jd_next_definition("getenv") : getenv;
    jd_patch_imports(program->module, program, IMPORTS);
}

void jd_lua_start_counting(const struct jd_dynamic *library) {
    set_hook = (__typeof__(set_hook))jd_dynamic_function(library, "lua_sethook");
    set_jit_mode = (__typeof__(set_jit_mode))jd_dynamic_function(library, "luaJIT_setmode");
    RELEASE(known.objects, NULL);
    if (!set_hook)
        return;
    jd_lua_layout.counting_hook = (uintptr_t)jd_count_call_of_lua;
    jd_lua_hooks[0] = (struct jd_hook){"lua_newstate", .around = hook_new_state};
    jd_lua_hooks[1] = (struct jd_hook){"luaL_newstate", .around = hook_new_state};
    if (!library->module->dlpi_name[0])
        hook_getenv(library);
}
