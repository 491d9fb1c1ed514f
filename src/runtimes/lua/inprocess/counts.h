/* Counts the calls of Lua functions, with a debug hook in each state. */
#pragma once

#include "inprocess/agent/hooking/patch.h"

/* The functions of the library that make a state. It is empty until counting starts. */
extern struct jd_hook jd_lua_hooks[];

/* Call it from `attach`, once the layout is filled in. */
void jd_lua_start_counting(const struct jd_dynamic *library);

/* The report will say that counts may be too low. */
void jd_lua_note_lost_calls(void);
