/* The functions of SDL, GLX, EGL, OpenGL and Xlib that the agent hooks. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Ends at an entry with no name. */
extern const struct jd_hook JD_GRAPHICS_HOOKS[];

extern const struct jd_hook JD_FRAME_SYMBOL_HOOK;
