/* Reads the counters and levels in /proc and /sys behind each condition of the machine. A file that is missing, or in
 * an unknown format, only leaves its condition unwatched. */
#pragma once

#include "base/array.h"
#include "model/machine.h"

enum { DISK_NAME_BYTES = 32 };

struct disk {
    char name[DISK_NAME_BYTES];
    int64_t busy_ms;
};

/* Set `root`, which comes before each path and is "" but in tests, and zero the rest. */
struct sensors {
    const char *root;
    int64_t read_ns; /* 0 before the first reading */
    uint32_t watched;
    int64_t totals[CONDITIONS]; /* of the conditions that have a counter */
    ARRAY(struct disk) disks;
    uint64_t readings;
    uint32_t slow_levels; /* the active ones among those that are read only now and then */
};

/* What held since the last reading. `cpu` is where the program runs. The disk's name lasts until the next reading. */
struct machine_entry sensors_read(struct sensors *sensors, uint32_t cpu, int64_t now_ns);

void sensors_free(struct sensors *sensors);
