/* What a recording says of a process's statistics. Each entry is since the process began, and replaces an earlier one.
 */
#pragma once

#include "wire/stat_fields.h"

struct footprint_entry {
    uint32_t process, pid;
    const char *name;
    struct jd_footprint figures;
    bool ended;
    bool own; /* the process gave the figures itself, as it exited */
};

struct statistic_entry {
    uint32_t process, number;
    uint32_t kind; /* an enum jd_stat_kind */
    const char *key, *description;
    uint64_t order;
    struct jd_reading reading;
    bool removed; /* by the program; the reading is then the last that was seen */
};
