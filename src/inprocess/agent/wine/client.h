/* A Windows thread's side of its pipes to wineserver. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Call before a write. Returns whether it is a request. */
bool jd_wine_client_sending(int fd, const struct iovec *parts, int count);

/* The request could not be sent, so no reply will come. */
void jd_wine_client_withdraw(void);

/* Makes the call and returns true, if it reads a reply or a wake-up. */
bool jd_wine_client_read(int fd, void *data, size_t size, ssize_t *result);
