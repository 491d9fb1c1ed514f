/* Reads the Lua calls of a blocked thread from the recorder. */
#include "runtimes/lua/names.h"
#include "runtimes/runtime.h"

/* For a stack whose top is not known. */
enum { LARGEST_STACK_BYTES = 8 << 20 };

static bool add_frames(struct jd_lua_walk *walk, const struct runtime_walk *request) {
    struct jd_lua_names names;
    jd_lua_names_start(&names, walk);
    for (uint32_t index = 0; index < walk->count; index++)
        jd_lua_names_want(&names, &walk->calls[index].function);
    jd_lua_names_search(&names);

    uint64_t flags = 0;
    for (const struct jd_lua_call *call = walk->calls; call < walk->calls + walk->count; call++) {
        char name[JD_LUA_NAME_BYTES];
        char file[JD_LUA_FILE_BYTES];
        jd_lua_name_of(&names, &call->function, name);
        flags |= call->anchor & JD_ANCHOR_CALLS_OUT;
        if (!name[0])
            continue;
        jd_lua_file_of(&walk->reader, &call->function, file);
        uint32_t line = walk->reader.objects->line(&walk->reader, &call->function, call->position);
        struct runtime_frame frame = {name, file, jd_lua_first_line_of(&call->function), line, call->anchor | flags};
        if (!request->add_frame(request->context, &frame))
            return false;
        flags = 0;
    }
    return !walk->cut;
}

static bool walk_thread(const struct runtime_process *process, const struct runtime_walk *request) {
    uint64_t pointer = request->stack_pointer;
    bool knows_top = request->stack_top - pointer < LARGEST_STACK_BYTES;
    struct jd_lua_walk walk = {
        .reader.memory = {process->read, process->context, .failed = false},
        .layout = process->layout,
        .thread = {pointer, knows_top ? request->stack_top : pointer + LARGEST_STACK_BYTES,
                   .announces_calls = request->has_shadow_stack},
    };
    jd_lua_walk(&walk);
    return !walk.count || add_frames(&walk, request);
}

/* The interpreter's calls of malloc, strtod and the like are the script's own time. */
const struct runtime_reader lua_reader = {walk_thread, .hides_c_library = true};
