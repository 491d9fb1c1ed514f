/* The state that all parts of the writer share: the segment, its pool and the clock. lifecycle.c sets it up. */
#pragma once

#include <judder.h>

#include "inprocess/writer/system.h"
#include "wire/segment.h"
#include "wire/session.h"

struct jd_thread;

/* What the agent adds to the life of a thread. */
struct jd_thread_hooks {
    void (*began)(struct jd_thread *self);
    void (*ending)(struct jd_thread *self);
    void (*gained_runtime)(struct jd_thread *self);
};

enum jd_state {
    JD_FORKED, /* 0, since the kernel wipes the state in a child, however that was made */
    JD_OFF,
    JD_RECORDING,
};

struct jd_process {
    uint32_t *state;
    struct jd_segment *segment;
    uint32_t size;
    uint32_t pid;
    uint32_t pool_used; /* an offset in the segment */
    uint32_t sites_used;
    uint32_t last_serial;
    uint32_t presents;                   /* on all streams; two at once may count as one */
    const struct jd_thread_hooks *hooks; /* null with no agent */
    void (*follow_fork)(void); /* the handler of pthread_atfork, which a thread runs itself if the fork ran none */
    bool has_cycles;           /* of sound, or the program's own */
    bool leaves_children_out;  /* a child of fork gets no segment, until jd_process_record_child */
    struct jd_settings settings;
};

extern struct jd_process jd_process;

/* As jd_populate_pages, but with no system call if these pages of the segment are known to exist. */
bool jd_commit_pages(void *start, size_t size);

/* For a child of fork, whose segment is new. */
void jd_forget_populated_pages(void);

/* Calls `lock_all` with the unused part of the pool hidden, which would otherwise be made resident. */
int jd_process_hide_pool(int (*lock_all)(int), int flags);

/* Returns the offset of `size` bytes, or 0 if the rings cannot spare them. Commits the first `committed_size` bytes. */
uint32_t jd_take_from_pool(uint32_t size, uint32_t committed_size);

/* Gives back the address space of most of the pool's unused part. Returns whether there was any. */
bool jd_process_shrink(void);

static inline void jd_count_drop(enum jd_drop what) {
    FETCH_ADD(*jd_drop_counter(jd_process.segment, what), 1);
}

uint64_t jd_monotonic_ns(void);

static inline uint64_t jd_ticks(void) {
    return LIKELY(jd_process.settings.clock == JD_CLOCK_CYCLES) ? jd_cycles_() : jd_monotonic_ns();
}

static inline uint64_t jd_ticks_per_ms(void) {
    return jd_process.settings.ticks_per_ms;
}

static inline uint64_t jd_ticks_to_ns(uint64_t ticks) {
    uint64_t per_ms = jd_ticks_per_ms();
    return ticks / per_ms * 1000000 + ticks % per_ms * 1000000 / per_ms;
}
