/* Recognises Lua 5.1 to 5.4 and LuaJIT, and adds their calls to each stack that a thread copies. It runs no code of
 * Lua's and writes nothing in a state, unless calls are counted. */
#include <errno.h>

#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/runtime.h"
#include "runtimes/lua/inprocess/collector.h"
#include "runtimes/lua/inprocess/counts.h"
#include "runtimes/lua/inprocess/function_sites.h"

#ifdef __x86_64__
enum { CAN_READ_LUAJIT = true };
#else
enum { CAN_READ_LUAJIT = false };
#endif

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "lua_gettop") && jd_dynamic_function(library, "lua_newthread");
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* From "$Lua: Lua 5.1.5 Copyright" or "$LuaVersion: Lua 5.4.6  Copyright". 0 for any other text. */
static uint32_t release_in(const char *text) {
    const char *start = jd_starts_with(text, "$Lua: Lua ");
    text = start ? start : jd_starts_with(text, "$LuaVersion: Lua ");
    uint32_t release = 0;
    for (int part = 0; text && part < 3; part++) {
        uint32_t number = 0;
        while (is_digit(*text))
            number = number * 10 + (uint32_t)(*text++ - '0');
        release = release * 100 + number;
        text += *text == '.';
    }
    return release;
}

static uint32_t release_of(const struct jd_dynamic *library) {
    if (jd_dynamic_function(library, "luaJIT_setmode"))
        return CAN_READ_LUAJIT ? JD_LUAJIT : 0;
    const char *text = (const char *)jd_dynamic_variable(library, "lua_ident");
    return text && sizeof(void *) == sizeof(uint64_t) ? release_in(text) : 0;
}

/* Whether the module has nothing but Lua, going by a name such as lua5.4, luajit or liblua.so.5. */
static bool is_only_lua(const struct dl_phdr_info *module) {
    const char *name = module->dlpi_name[0] ? module->dlpi_name : program_invocation_name;
    for (const char *letter = name; letter && *letter; letter++)
        name = *letter == '/' ? letter + 1 : name;
    const char *rest = name ? jd_starts_with(name, "liblua") : NULL;
    rest = rest || !name ? rest : jd_starts_with(name, "lua");
    rest = rest && jd_starts_with(rest, "jit") ? jd_starts_with(rest, "jit") : rest;
    rest += rest && *rest == '-';
    return rest && (!*rest || *rest == '.' || is_digit(*rest));
}

static void find_code(const struct dl_phdr_info *module, uintptr_t function) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && function - start < part->p_memsz) {
            jd_lua_layout.code_start = start;
            jd_lua_layout.code_end = start + part->p_memsz;
        }
    }
}

static bool attach(const struct jd_dynamic *library) {
    uint32_t release = release_of(library);
    if (!jd_lua_can_read(release)) {
        jd_runtime_unsupported(JD_RUNTIME_LUA);
        return false;
    }
    uintptr_t function = jd_dynamic_function(library, "lua_gettop");
    jd_lua_layout = (struct jd_lua_layout){.release = release};
    find_code(library->module, function);
    if (is_only_lua(library->module))
        jd_own_runtime.hide((const void *)function);
    if (jd_runtime_counts_calls())
        jd_lua_start_counting(library);
    return true;
}

/* Fills in each frame's `function`, for as many calls as fit. Returns their number. */
static uint32_t find_sites(struct jd_lua_buffer *buffer, struct jd_runtime_frame *frames, uint32_t capacity) {
    const struct jd_lua_call *calls = buffer->walk.calls;
    uint32_t count = buffer->walk.count < capacity ? buffer->walk.count : capacity;
    jd_lua_names_start(&buffer->names, &buffer->walk);
    for (uint32_t index = 0; index < count; index++) {
        bool recurs = index && jd_lua_same_function(&calls[index].function, &calls[index - 1].function);
        frames[index].function = recurs ? frames[index - 1].function : jd_lua_find_site(buffer, &calls[index].function);
    }
    jd_lua_names_search(&buffer->names);
    for (uint32_t index = 0; index < count; index++)
        if (frames[index].function == JD_LUA_NOT_SEEN)
            frames[index].function = jd_lua_add_site(buffer, &calls[index].function);
    return count;
}

static uint32_t add_calls(struct jd_lua_buffer *buffer, struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    struct jd_lua_reader *reader = &buffer->walk.reader;
    uint32_t call_count = find_sites(buffer, frames, capacity);
    uint32_t count = 0;
    uint64_t flags = 0;
    for (uint32_t index = 0; index < call_count; index++) {
        const struct jd_lua_call *call = &buffer->walk.calls[index];
        flags |= call->anchor & JD_ANCHOR_CALLS_OUT;
        if (frames[index].function == JD_LUA_NAMELESS)
            continue;
        reader->memory.failed = false;
        uint32_t line = reader->objects->line(reader, &call->function, call->position);
        frames[count++] =
            (struct jd_runtime_frame){frames[index].function, .line = line, .anchor = call->anchor | flags};
        flags = 0;
    }
    *cut = buffer->walk.cut || call_count < buffer->walk.count;
    return count;
}

static uint32_t walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    const struct jd_record_stack *stack = jd_walked_stack();
    struct jd_lua_buffer *buffer = jd_lua_walk_own_thread(stack);
    if (!buffer)
        return 0;
    bool is_collecting = stack->cpu_ns && jd_lua_note_collector(&buffer->walk, stack->cpu_ns);
    const char *activity = is_collecting ? "(garbage collector)" : buffer->walk.is_compiling ? "(JIT compiler)" : NULL;
    uint32_t count = 0;
    if (activity && buffer->walk.count && capacity)
        frames[count++] = (struct jd_runtime_frame){jd_own_runtime.site(activity, "", 0),
                                                    .anchor = buffer->walk.calls[0].anchor & ~JD_ANCHOR_CALLS_OUT};
    count += add_calls(buffer, frames + count, capacity - count, cut);
    if (buffer->walk.lacks_counting_hook)
        jd_lua_note_lost_calls();
    jd_lua_release_buffer(buffer);
    return count;
}

const struct jd_runtime jd_lua_runtime = {
    .detect = detect,
    .attach = attach,
    .hooks = jd_lua_hooks,
    .walk = walk,
    .layout = &jd_lua_layout,
    .layout_size = sizeof jd_lua_layout,
};
