#include "recorder/sources/cpu/quota.h"

#include <ctype.h>

#include "base/memory.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/tasks.h"

static int64_t read_throttled_ns(const char *path) {
    char text[1024];
    proc_read(text, sizeof text, "%s", path);
    int64_t microseconds = number_after(text, "throttled_usec");
    return microseconds >= 0 ? min_ns(microseconds, TIME_MAX / MICROSECOND) * MICROSECOND
                             : max_ns(number_after(text, "throttled_time"), 0);
}

/* Goes up from `name` to the top. In a container the mount begins lower than the name does, and then only the top
 * exists. With no limit, `limit_file` holds "max" or -1. */
static void add_limited(struct quotas *quotas, const char *root, const char *mount, char *name,
                        const char *limit_file) {
    for (char *end = name + strlen(name) - !strcmp(name, "/"); end; end = strrchr(name, '/')) {
        *end = '\0';
        char limit[64];
        if (!proc_read(limit, sizeof limit, "%s%s%s/%s", root, mount, name, limit_file) ||
            !isdigit((unsigned char)limit[0]))
            continue;
        char *path = format_string("%s%s%s/cpu.stat", root, mount, name);
        ARRAY_PUSH(quotas->cgroups,
                   (struct limited_cgroup){copy_string(name[0] ? name : "/"), path, read_throttled_ns(path)});
    }
}

static bool lists_cpu(char *controllers) {
    for (const char *controller; (controller = strsep(&controllers, ","));)
        if (!strcmp(controller, "cpu"))
            return true;
    return false;
}

/* Each line is "number:controllers:name". Version 2 lists no controllers. */
void quotas_find(struct quotas *quotas, const char *root, uint32_t pid) {
    quotas_free(quotas);
    char text[4096];
    proc_read(text, sizeof text, "%s/proc/%u/cgroup", root, pid);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && !controllers[0])
            add_limited(quotas, root, "/sys/fs/cgroup", line, "cpu.max");
        else if (line && lists_cpu(controllers))
            add_limited(quotas, root, "/sys/fs/cgroup/cpu", line, "cpu.cfs_quota_us");
    }
}

const char *quotas_read(struct quotas *quotas, int64_t *throttled_ns) {
    const char *name = NULL;
    *throttled_ns = 0;
    ARRAY_EACH (cgroup, quotas->cgroups) {
        int64_t total_ns = read_throttled_ns(cgroup->stat_path);
        if (total_ns - cgroup->throttled_ns > *throttled_ns) {
            *throttled_ns = total_ns - cgroup->throttled_ns;
            name = cgroup->name;
        }
        cgroup->throttled_ns = total_ns;
    }
    return name;
}

void quotas_free(struct quotas *quotas) {
    ARRAY_EACH (cgroup, quotas->cgroups) {
        free(cgroup->name);
        free(cgroup->stat_path);
    }
    ARRAY_FREE(quotas->cgroups);
}
