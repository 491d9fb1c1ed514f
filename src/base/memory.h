/* Allocation that either succeeds or ends the work at hand, so that callers need no failure path. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory. */
void *allocate(size_t size) __attribute__((returns_nonnull, malloc));
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *copy_string(const char *text) __attribute__((returns_nonnull, malloc));
char *format_string(const char *format, ...) __attribute__((returns_nonnull, malloc, format(printf, 1, 2)));

/* Leaves the innermost run_guarded of this thread. Outside any, prints a message and exits with status 2. */
_Noreturn void out_of_memory(void);

/* Runs `work`, and returns false if memory ran out. What `work` was changing must then not be used again.
 * Crashes are not caught: a jump out of a signal handler could leave malloc's lock held. */
bool run_guarded(void (*work)(void *), void *argument);
