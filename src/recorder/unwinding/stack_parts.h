/* Unwinds a stack that was copied in parts, as under Wine; see wire/windows.h. */
#pragma once

#include "recorder/symbols/unwind.h"

/* As unwind. `parts` is aligned to 8, and is not trusted. A part that cannot be unwound to its end loses only its own
 * outer frames. */
size_t unwind_parts(struct unwinder *unwinder, const void *parts, size_t size, binary_finder *find, void *context,
                    struct code_address *frames, size_t capacity, bool *whole);
