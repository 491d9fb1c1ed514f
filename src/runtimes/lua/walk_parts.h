/* The steps of a walk that are the same for both implementations of Lua. */
#pragma once

#include "runtimes/lua/walk.h"

/* Whether the pointer at `address` leads into the thread's stack. Returns it, or 0. Safe for any address. */
uint64_t jd_lua_stack_pointer_at(struct jd_lua_walk *walk, uint64_t address);
bool jd_lua_word_equals(struct jd_lua_walk *walk, uint64_t address, uint32_t value);

/* Copies up to a window of the C stack, and returns the number of words. */
size_t jd_lua_read_window(struct jd_lua_walk *walk, uint64_t from);

void jd_lua_add_state(struct jd_lua_walk *walk, struct jd_lua_state state);

/* Takes note of a state's debug hook. Returns false if the hook puts the state's calls on the shadow stack. */
bool jd_lua_accept_hook(struct jd_lua_walk *walk, uint64_t hook);

/* Null, with `cut` set, if there is no room. The call counts once `count` is raised. */
struct jd_lua_call *jd_lua_next_call(struct jd_lua_walk *walk, uint64_t global, uint64_t anchor);

/* Fills in a call's function and closure. False if the value is no function. */
bool jd_lua_set_function(struct jd_lua_walk *walk, struct jd_lua_call *call, struct jd_lua_value value);
