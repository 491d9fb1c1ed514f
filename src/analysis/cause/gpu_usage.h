/* What the readings of DRM fdinfo add up to for one stream's process, and what they say of a hitch. */
#pragma once

#include "analysis/cause/cause.h"

struct gpu_usage_reading {
    int64_t end_ns;
    struct gpu_usage_entry usage;
};

struct gpu_rival {
    const char *name;
    uint32_t pid; /* 0 if several had the name */
    int64_t busy_ns;
};

/* A zeroed one has no readings. */
struct gpu_usage {
    uint32_t known;           /* enum gpu_usage_part */
    int64_t read_ns, busy_ns; /* the time that the readings cover, and the program's use of the GPU in it */
    int64_t others_ns;        /* of the busiest other process of each reading */
    uint64_t most_memory_bytes, evicted_bytes;
    ARRAY(struct gpu_rival) rivals;
    ARRAY(struct gpu_usage_reading) recent;
};

void gpu_usage_add(struct gpu_usage *usage, const struct entry *entry);
void gpu_usage_free(struct gpu_usage *usage);

static inline bool gpu_usage_is_known(const struct gpu_usage *usage) {
    return usage->known & (GPU_USAGE_BUSY | GPU_USAGE_MEMORY);
}

/* From 0 to 1. The usage must have readings. */
static inline double gpu_usage_share(const struct gpu_usage *usage, int64_t busy_ns) {
    return (double)busy_ns / (double)usage->read_ns;
}

/* The other process that used the GPU most, if that was for a twentieth of the time; or null. */
const struct gpu_rival *gpu_usage_main_rival(const struct gpu_usage *usage);

/* Adds to a wait for the GPU, or in the driver, what else befell the GPU between these times. */
void gpu_usage_describe(const struct gpu_usage *usage, struct cause *cause, int64_t start_ns, int64_t end_ns);
