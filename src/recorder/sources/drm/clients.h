/* A process's open DRM files, and what they have used between two readings. */
#pragma once

#include "base/array.h"
#include "model/gpu.h"
#include "recorder/sources/drm/fdinfo.h"

struct drm_client {
    uint32_t fd;
    bool was_read;
    struct drm_fdinfo last;
};

/* Set `root`, which comes before each path and is "" but in tests, and `pid`. Zero the rest. */
struct drm_process {
    const char *root;
    uint32_t pid;
    ARRAY(struct drm_client) clients;
    int64_t read_ns;
    uint64_t device; /* that it has used most of late */
};

/* Looks among the process's descriptors for new ones. */
void drm_process_search(struct drm_process *process);

/* Fills in all but `process` and the other user. With `program`, only what competes with that process counts: files
 * on its device that it does not have open itself. */
struct gpu_usage_entry drm_process_read(struct drm_process *process, const struct drm_process *program, int64_t now_ns);
