/* Remembers the site of each Lua function, so that its name is searched for once, and stays the same for the whole run.
 * All of it is safe in a signal handler. */
#pragma once

#include "runtimes/lua/inprocess/buffers.h"

/* In place of a site, whose ids are multiples of 8. */
enum { JD_LUA_NO_ROOM = 0, JD_LUA_NAMELESS = 2, JD_LUA_NOT_SEEN = 4 };

/* Looks the function up by its address alone, which is fast. */
uint32_t jd_lua_recent_site(struct jd_lua_reader *reader, const struct jd_lua_function *function);

/* Also looks it up by where it is defined, and failing that adds it to the buffer's wanted names. */
uint32_t jd_lua_find_site(struct jd_lua_buffer *buffer, const struct jd_lua_function *function);

/* For a function that was wanted, once the search is over. */
uint32_t jd_lua_add_site(struct jd_lua_buffer *buffer, const struct jd_lua_function *function);
