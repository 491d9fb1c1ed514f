/* Finds the frame pointer of a thread for which the kernel gave only a pc and a stack pointer. */
#pragma once

#include "recorder/symbols/cursor.h"

/* For a cursor whose step said STEP_NEEDS_REGISTER: sets that register, if the stack shows what it must be. */
bool scan_for_frame_pointer(const struct walk *walk, struct cursor *cursor);
