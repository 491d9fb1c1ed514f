/* Which descriptors a blocked thread waits for, by the arguments of its system call. */
#pragma once

#include "recorder/sources/shared/process.h"

enum { MAX_AWAITED = 8 };

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_LOCK };

struct awaited {
    uint32_t tid; /* of the waiter */
    int fd;
    enum access access;
};

/* Returns how many there are, or 0 if there are more than MAX_AWAITED. */
size_t find_awaited(uint32_t pid, const struct seen_thread *thread, struct awaited awaited[MAX_AWAITED]);
