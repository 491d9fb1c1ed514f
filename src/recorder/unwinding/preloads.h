/* The libraries that LD_PRELOAD put into a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The value that LD_PRELOAD had when the process started, or "" if there was none or it cannot be read. The caller
 * frees the result. */
char *read_preloads(uint32_t pid);

/* Compares file names alone, since the loader searches for an entry with no folder and expands $LIB in the others. */
bool is_among_preloads(const char *preloads, const char *path);
