/* Recognises machine code that only waits for memory to change. */
#pragma once

#include "recorder/symbols/code/machine.h"

enum { SPIN_REACH_BYTES = 32 };

/* `code` has SPIN_REACH_BYTES of the host's machine code on each side of the place in question. */
bool is_spin_loop(const uint8_t code[2 * SPIN_REACH_BYTES]);
