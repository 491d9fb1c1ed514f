/* Reads a small file that may be on a network file system, without leaving the collector to wait for its server. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TIMED_READ_BYTES = 16 << 10 };

/* Returns how many of a regular file's first bytes were read; 0 after `timeout_ns`, and at once while a read that
 * timed out is still blocked. For one thread only. */
size_t timed_read(const char *path, uint8_t bytes[TIMED_READ_BYTES], int64_t timeout_ns);
