/* JIT code, as a kind of code. This names the code that had no name yet when its stack was unwound (see recorder/jit),
 * from the perf-PID.map file that its compiler writes. Of two lines for one address, the later counts. */
#pragma once

#include <sys/stat.h>

#include "recorder/symbols/code/code_kind.h"

extern const struct code_kind JIT_CODE;

/* Reads "START SIZE name", whose numbers are in hex. Returns the name, or null if the line is no such line. */
const char *perf_map_parse_line(const char *line, uint64_t *start, uint64_t *size);

/* Anyone can put a file in /tmp, so this opens only a regular file of `owner`, this user or root. Else returns -1. */
int open_trusted_file(const char *path, uid_t owner, struct stat *status);
