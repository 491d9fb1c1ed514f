#include "recorder/perf/tracepoint.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FORMAT_PATH "events/sched/sched_waking/format"

static int open_in_private_mount(void) {
    int system = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (system < 0)
        return -1;
    int root = syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0)
                   ? -1
                   : (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    close(system);
    int fd = root < 0 ? -1 : openat(root, FORMAT_PATH, O_RDONLY | O_CLOEXEC);
    if (root >= 0)
        close(root);
    return fd;
}

/* The number after `label`, which comes after `field`. Returns -1 if it is not there. */
static long number_after(const char *text, const char *field, const char *label) {
    const char *found = strstr(text, field);
    found = found ? strstr(found, label) : NULL;
    return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

bool read_waking_layout(struct waking_layout *layout) {
    int fd = open("/sys/kernel/tracing/" FORMAT_PATH, O_RDONLY | O_CLOEXEC);
    fd = fd >= 0 ? fd : open_in_private_mount();
    if (fd < 0)
        return false;
    char text[4096] = "";
    (void)!read(fd, text, sizeof text - 1);
    close(fd);
    long id = number_after(text, "", "ID:");
    long pid_offset = number_after(text, " pid;", "offset:");
    long flags_offset = number_after(text, " common_flags;", "offset:");
    *layout = (struct waking_layout){(uint64_t)id, (uint32_t)pid_offset, (uint32_t)flags_offset};
    return id > 0 && pid_offset > 0 && flags_offset > 0;
}
