/* Finds the process that keeps a disk busy. A user may read the I/O counters of their own processes only. */
#pragma once

#include "base/map.h"
#include "recorder/launch/tasks.h"

/* A zeroed one is empty. */
struct disk_users {
    struct map bytes; /* 1 + what each process had read and written at the last call, by pid */
    int64_t read_ns;
};

/* The process with most of the I/O since the last call, or 0 if that was long ago. One that is new counts with all of
 * its own. */
uint32_t find_disk_user(struct disk_users *users, int64_t now_ns);
