/* How long the CPU quota of a process's cgroup, or of one above it, has held the process back. */
#pragma once

#include "base/array.h"
#include "base/units.h"

struct limited_cgroup {
    char *name; /* as /proc/PID/cgroup gives it */
    char *stat_path;
    int64_t throttled_ns;
};

/* A zeroed one has no limits. */
struct quotas {
    ARRAY(struct limited_cgroup) cgroups;
};

/* Finds the cgroups with a limit, in version 1 or 2. `root` comes before each path, and is "" but in tests. */
void quotas_find(struct quotas *quotas, const char *root, uint32_t pid);

/* Returns the name of the cgroup that was throttled longest since the last call, or null. */
const char *quotas_read(struct quotas *quotas, int64_t *throttled_ns);

void quotas_free(struct quotas *quotas);
