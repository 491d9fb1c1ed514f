/* The files of all recorded processes, each opened once. Copies of a library, which a program makes to reload its
 * plug-ins, are one binary under the first copy's path. */
#pragma once

#include "base/map.h"
#include "base/units.h"
#include "recorder/unwinding/roots.h"

/* Stacks are named some seconds after they are unwound, so a deleted file stays open for so long after its last use. */
#define DELETED_FILE_GRACE_NS (30 * SECOND)

/* A zeroed one is empty. */
struct open_binaries {
    ARRAY(struct binary *) all; /* stacks point to them, so none is freed before the end */
    size_t open_count;
    struct map by_identity; /* the newest binary of each */
    struct map last_use_ns; /* by the binary's address; from the first open_binaries_use on */
    struct map perf_maps;   /* by pid */
    struct roots roots;
};

/* Opens the module's file, unless that or a copy is open already. Null past the limit on binaries. */
const struct binary *open_binaries_find(struct open_binaries *binaries, uint32_t pid, struct file_view files,
                                        const struct module_change *module, bool is_preloaded);

/* Stands for the process's JIT code. Null past the limit on processes. */
const struct binary *open_binaries_perf_map(struct open_binaries *binaries, uint32_t pid);

/* Frees the disk space of deleted files, and the mounts of ended sandboxes. First pass every binary that is still
 * loaded to open_binaries_use. */
void open_binaries_use(struct open_binaries *binaries, const struct binary *binary, int64_t now_ns);
void open_binaries_close_deleted(struct open_binaries *binaries, int64_t now_ns);

void open_binaries_free(struct open_binaries *binaries);
