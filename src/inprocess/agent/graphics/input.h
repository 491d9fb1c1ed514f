/* Gives the op "input" to each frame in which the program took an event from a keyboard, mouse, pad or touch screen.
 * Only an event's type is read. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Ends at a hook with no name. */
extern const struct jd_hook JD_INPUT_HOOKS[];

/* For a call that returned `result`, and whose first argument is an SDL_Event to fill in, or null. */
void jd_note_sdl_event(const struct jd_call *call, uintptr_t result);
