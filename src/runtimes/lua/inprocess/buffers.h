/* Scratch memory for a thread that reads its own Lua calls. All of it is safe in a signal handler. */
#pragma once

#include "inprocess/agent/runtimes/own_memory.h"
#include "runtimes/lua/names.h"
#include "wire/records.h"

extern struct jd_lua_layout jd_lua_layout;

struct jd_lua_buffer {
    struct jd_lua_walk walk;
    struct jd_lua_names names;
    struct jd_tested_pages pages;
    char name[JD_LUA_NAME_BYTES], file[JD_LUA_FILE_BYTES];
};

/* Walks the calling thread from a stack that it has just copied, or with null from the caller's frame. Returns null if
 * no buffer is free. */
struct jd_lua_buffer *jd_lua_walk_own_thread(const struct jd_record_stack *stack);
void jd_lua_release_buffer(struct jd_lua_buffer *buffer);
