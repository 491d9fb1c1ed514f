/* One of perf's ring buffers. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_ring {
    int fd;
    uint32_t cpu;
    struct perf_event_mmap_page *page; /* null if it is not mapped */
    size_t size;                       /* of its data */
};

/* Returns a descriptor, or -1 with errno set. */
int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu);

/* Settles for a smaller ring, down to `least_size`, where the limit on locked memory says so. */
bool perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attributes, pid_t pid, uint32_t cpu, size_t size,
                    size_t least_size);
/* Maps `size` bytes of data. A child of fork must do so again, since it inherits the descriptor alone. */
bool perf_ring_map(struct perf_ring *ring);
void perf_ring_close(struct perf_ring *ring);

enum { PERF_RECORD_MAX_BYTES = 1 << 16 };

/* The oldest record, or null. One that wraps round the ring's end is put together in `scratch`. */
const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring, uint64_t *scratch);
void perf_ring_pop(struct perf_ring *ring, const struct perf_event_header *record);
