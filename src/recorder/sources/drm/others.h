/* The other processes that have a DRM file open. A user may see the descriptors of their own processes only. */
#pragma once

#include "base/map.h"
#include "recorder/sources/drm/clients.h"

/* Set `root` as in struct drm_process, and zero the rest. */
struct drm_others {
    const char *root;
    ARRAY(struct drm_process) users;
    struct map first_seen_ns, due_ns; /* by pid: when it was first listed, and when to search it again */
    bool has_seen_all;                /* each process has been searched at some time */
};

/* Searches at most so many processes, the newest first. Each is searched again once its age has doubled. */
void drm_others_search(struct drm_others *others, size_t most, int64_t now_ns);

/* Sets `other_pid` and `other_busy_ns` to the process that has most used the program's device since the last call. */
void drm_others_read(struct drm_others *others, const struct drm_process *program, struct gpu_usage_entry *usage,
                     int64_t now_ns);

void drm_others_free(struct drm_others *others);
