/* What is known of the GPU: each frame's time from timestamp queries or a log, and a process's use from DRM fdinfo. */
#pragma once

#include <stdint.h>

/* The serial number of a process's GPU track, which the critical path takes for a thread. No real thread has it. */
#define GPU_SERIAL (UINT32_C(1) << 30)
#define GPU_TRACK_NAME "GPU"

/* The entry's time is that of the present that ended the frame. A stream's entries come in order of time. A recording
 * has each a few frames after its present, and a log just before it. */
struct gpu_frame_entry {
    uint32_t stream;
    int64_t busy_ns; /* for which the GPU had any of the frame's work in hand */
};

/* One reading of a process's DRM clients, for the time up to the entry's. */
struct gpu_usage_entry {
    uint32_t process;
    int64_t since_ns;
    int64_t busy_ns;        /* of its busiest engine */
    uint64_t memory_bytes;  /* resident, in all regions */
    uint64_t evicted_bytes; /* that were pushed out of video memory in this time */
    const char *other;      /* the other process that used the same GPU most; or null */
    uint32_t other_pid;
    int64_t other_busy_ns;
    uint32_t known; /* enum gpu_usage_part: drivers differ in what they say */
};

/* Recordings store these bits. */
enum gpu_usage_part { GPU_USAGE_BUSY = 1, GPU_USAGE_MEMORY = 2, GPU_USAGE_EVICTION = 4, GPU_USAGE_OTHERS = 8 };

/* Drivers move a few small buffers all the time. */
enum { GPU_LEAST_EVICTED_BYTES = 4 << 20 };
