/* esync's reads and writes. wine.h has its polls. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Makes the call and returns true, if it takes an object. */
bool jd_esync_read(int fd, void *data, size_t size, ssize_t *result);

/* Call before a write. Returns whether it signals an object. */
bool jd_esync_writing(int fd, size_t size);
