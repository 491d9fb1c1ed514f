/* Tells how far up a stack goes from a stack pointer.
 *
 * No other thread of a correct program unmaps a stack that is in use, so what lies below the stack's top can be read
 * directly. What lies above the top may be unmapped at any moment. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sets the bounds of the calling thread's own stack. Without this, they are found from jd_thread.stack_top. */
void jd_note_own_stack(uintptr_t bottom, uintptr_t top);

/* Remembers the stack of a fiber, for any thread. Another fiber's may push it out of the table. */
void jd_note_fiber_stack(uintptr_t bottom, size_t size);

/* Each returns the number of bytes from `pointer` to the top, or 0 if the pointer is in no such stack. */
size_t jd_own_stack_depth(uintptr_t pointer);
size_t jd_fiber_stack_depth(uintptr_t pointer);

/* For a stack of unknown bounds. Remembers the page of a stack pointer, and returns how many of the `most` bytes from
 * there lead up to the end of a page that has held a stack pointer. A page so near is in the same stack. */
size_t jd_observed_stack_depth(uintptr_t pointer, size_t most);
