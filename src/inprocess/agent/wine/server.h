/* wineserver's side of its pipes, and the request that it is serving. The server has one thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Makes the call and returns true, if it reads from a pipe. */
bool jd_wineserver_read(int fd, void *data, size_t size, ssize_t *result);

/* Call before a write whose first part has this size. Returns whether it is a reply or a wake-up. */
bool jd_wineserver_sending(int fd, size_t size);

/* Records that a Windows object is about to be signalled. In the server, that is on behalf of a client. */
void jd_wine_release(uint64_t object, bool unlocks);
