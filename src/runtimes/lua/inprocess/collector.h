/* Tells from a thread's samples when Lua's collector runs, which Lua does not report. */
#pragma once

#include "runtimes/lua/walk.h"

/* Call it for each CPU sample. Returns whether the sample is in the collector, and records the pause if it goes on. */
bool jd_lua_note_collector(struct jd_lua_walk *walk, uint64_t cpu_ns);
