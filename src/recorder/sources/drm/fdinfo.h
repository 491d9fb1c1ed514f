/* Parses what the kernel says of one open DRM file (Documentation/gpu/drm-usage-stats.rst). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DRM_MAX_ENGINES = 16 };

struct drm_engine {
    uint64_t key; /* of its name */
    uint64_t busy_ns;
    uint64_t cycles, total_cycles; /* some drivers give these instead */
    uint64_t capacity;             /* how many such engines there are; 0 stands for 1 */
    bool has_ns;
};

struct drm_fdinfo {
    uint64_t device; /* a key */
    uint64_t client; /* descriptors that share a file have the same */
    uint32_t known;  /* enum gpu_usage_part */
    uint64_t memory_bytes;
    uint64_t evicted_bytes;    /* that belong in video memory, and are not there now */
    bool is_eviction_inferred; /* from what is not resident, which may also be memory that was never used */
    uint64_t resident_video_bytes;
    size_t engine_count;
    struct drm_engine engines[DRM_MAX_ENGINES];
};

/* Returns false unless the text names a driver and a client. A line in an unknown form is skipped. */
bool parse_drm_fdinfo(const char *text, struct drm_fdinfo *info);
