/* Reads a command line of bubblewrap, to find where mounts of judder's own can be added without making it fail. */
#pragma once

#include <stdbool.h>

struct jd_mount_plan {
    enum {
        JD_PLAN_NOTHING, /* no sandbox is started, or the mounts are there already */
        JD_PLAN_ADD,
        JD_PLAN_IMPOSSIBLE,
    } verdict;
    int position;        /* for JD_PLAN_ADD: the mounts go before this argument */
    const char *command; /* what runs in the sandbox; null if that is not known */
};

/* `mount_point` is a folder under /dev/shm, which exists here. What holds for it holds for the folders beside it. */
struct jd_mount_plan jd_plan_mounts(char *const *arguments, const char *mount_point);
