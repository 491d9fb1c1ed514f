/* The root folders of sandboxes, through which their files are opened. /proc/PID/root goes with its process, and a
 * sandbox's mounts with its last process, so both are held open for as long as names may be needed. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "recorder/batch/batch.h"

struct root {
    struct root_handles handles;
    dev_t device;
    ino_t inode, mounts_inode;
    uint32_t users;  /* live processes */
    int64_t left_ns; /* when the last user ended */
    char prefix[48]; /* by which the helper process reaches the folder too */
};

/* A zeroed one is empty. */
struct roots {
    ARRAY(struct root *) all; /* oldest first */
};

/* Takes the handles over, and counts one more user. Null past the limit on roots. */
struct root *roots_enter(struct roots *roots, struct root_handles handles);
void root_leave(struct root *root, int64_t now_ns);

/* Lets go of the roots that have had no user since `since_ns`. */
void roots_close_unused(struct roots *roots, int64_t since_ns);
void roots_free(struct roots *roots);

/* Where a process's files are. A zeroed one says that they are the recorder's. */
struct file_view {
    struct root *root;
    bool is_sandboxed; /* with no root, the process ended before it was seen, in any of the sandboxes */
};

/* Where the recorder finds the file that has this path inside. */
void root_locate(const struct root *root, const char *path, char location[PATH_MAX]);
