/* How a runtime announces its JIT code. Any thread may call these, also in a signal handler. The recorder names each
 * sample by what had been announced at the sample's time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The range has this name from now on, whatever lay there before. `file` may be null, and `line` 0. Ranges with the
 * same name, file and line are one function. A name in square brackets marks the runtime's own code, such as a stub.
 * Code with an empty name is left out of stacks, so that its time is its caller's. */
void jd_jit_code_added(uintptr_t start, size_t size, const char *name, const char *file, uint32_t line);

/* Both take the start of a range that was added. */
void jd_jit_code_moved(uintptr_t from, uintptr_t to);
void jd_jit_code_removed(uintptr_t start);

/* Adds code that leaves the stack pointer and the frame pointer alone, so that the unwinder finds its caller. */
void jd_jit_frameless_code_added(uintptr_t start, size_t size, const char *name);

/* Adds code that is complete and can be read, so that its first instructions tell what frame it makes. */
void jd_jit_readable_code_added(uintptr_t start, size_t size, const char *name);

/* Adds an interpreter's code. Each of its frames has a word at `function_slot` bytes from the frame pointer, and gets
 * the name of the range that this word points into. */
void jd_jit_interpreter_added(uintptr_t start, size_t size, int16_t function_slot);
