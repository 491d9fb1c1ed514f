/* Tells judder of Lua 5.4's calls. Copy this and frames.c into a program that embeds Lua.
 * They take the state's debug hook and its extra space. */
#pragma once

#include <lua.h>

/* Call it on a new state, before it has coroutines. */
void lua_frames_start(lua_State *lua);

/* Call it after lua_pcall or lua_resume, with the state that made the call: no hook tells of an error or a yield. */
void lua_frames_catch_up(lua_State *lua);
