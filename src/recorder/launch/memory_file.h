/* Streams over the files in /proc/PID that need the process's address space lock, such as maps and environ. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Returns null if the file cannot be opened. A read that meets the lock is tried again until `timeout_ns` after this
 * call, and then fails with EWOULDBLOCK. */
FILE *open_memory_file(uint32_t pid, const char *name, int64_t timeout_ns);
