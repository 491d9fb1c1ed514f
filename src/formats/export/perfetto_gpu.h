/* The GPU's tracks in a Perfetto trace: its work, each frame's GPU time, and the readings of DRM fdinfo. */
#pragma once

#include "formats/export/perfetto_threads.h"

/* A zeroed one is empty. */
struct gathered_gpu {
    struct map stream_processes, stream_names; /* by stream id */
};

/* Comes after threads_gather. */
void gpu_write_entry(struct gathered_gpu *gpu, const struct gathered_threads *threads, struct packets *packets,
                     const struct entry *entry, struct time_range range);

/* Comes after threads_write. */
void gpu_write_work(const struct gathered_threads *threads, struct packets *packets, struct time_range range);

void gathered_gpu_free(struct gathered_gpu *gpu);
