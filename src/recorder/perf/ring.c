#include "recorder/perf/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu) {
    attributes->size = sizeof *attributes;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    attributes->sample_id_all = 1;
    return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_ring_map(struct perf_ring *ring) {
    void *memory = mmap(NULL, (size_t)getpagesize() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    ring->page = memory == MAP_FAILED ? NULL : memory;
    return ring->page;
}

bool perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attributes, pid_t pid, uint32_t cpu, size_t size,
                    size_t least_size) {
    size_t page_size = (size_t)getpagesize();
    *ring = (struct perf_ring){perf_open(attributes, pid, (int)cpu), cpu, .page = NULL};
    if (ring->fd < 0)
        return false;
    for (ring->size = size > page_size ? size : page_size; ring->size >= least_size && ring->size >= page_size;
         ring->size /= 2)
        if (perf_ring_map(ring))
            return true;
    close(ring->fd);
    errno = ENOMEM;
    return false;
}

void perf_ring_close(struct perf_ring *ring) {
    if (ring->page)
        munmap(ring->page, (size_t)getpagesize() + ring->size);
    close(ring->fd);
    ring->page = NULL;
}

const struct perf_event_header *perf_ring_peek(const struct perf_ring *ring, uint64_t *scratch) {
    uint64_t tail = ring->page->data_tail;
    if (tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
        return NULL;
    const char *data = (const char *)ring->page + getpagesize();
    size_t offset = (size_t)(tail % ring->size);
    const struct perf_event_header *record = (const void *)(data + offset);
    size_t room = ring->size - offset;
    if (record->size <= room)
        return record;
    memcpy(mempcpy(scratch, record, room), data, record->size - room);
    return (const void *)scratch;
}

void perf_ring_pop(struct perf_ring *ring, const struct perf_event_header *record) {
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + record->size, __ATOMIC_RELEASE);
}
