/* Unwinds the stacks of 32-bit programs, x86 or ARM, whatever the recorder itself runs on. It goes by call-frame
 * information and frame records, and searches for nothing: a stack ends where those do. */
#pragma once

#include "recorder/symbols/cursor.h"

/* As unwind. */
size_t unwind_32bit(const struct walk *walk, struct code_address *frames, size_t capacity, bool *whole);
