/* Cycles: frames with a start and a deadline of their own, such as a sound callback or one turn of a control loop.
 *
 * A thread has at most one open cycle. None of these functions locks, allocates or changes errno. */
#pragma once

#include "wire/records.h"

/* Times are on CLOCK_MONOTONIC. */
struct jd_cycle {
    enum jd_source source;
    uint64_t key;        /* with the source, it identifies the stream */
    int64_t due_ns;      /* when it should have begun; 0 if not known */
    int64_t deadline_ns; /* 0 for one period after it was due, or else after now */
    int64_t period_ns;
    uint32_t flags; /* an enum jd_cycle_flag */
};

/* Returns false if nothing is being recorded, or if a cycle of another stream encloses this one. A cycle of the same
 * stream is replaced, and so is a timer loop's. */
bool jd_cycle_begin(const struct jd_cycle *cycle);

/* These two do nothing unless that stream's cycle is the open one. A `deadline_ns` other than 0 replaces the first. The
 * end of a thread's first cycle maps all the pages that its records will need. */
void jd_cycle_end(enum jd_source source, uint64_t key, uint32_t flags, int64_t deadline_ns);
void jd_cycle_cancel(enum jd_source source, uint64_t key);

/* Records a cycle that is already over. Its `due_ns` only says from when on its lateness may have arisen, and gives no
 * wake-up latency. */
void jd_cycle_add(const struct jd_cycle *cycle, int64_t start_ns, int64_t end_ns);

/* JD_SOURCES if the calling thread has no open cycle. */
enum jd_source jd_cycle_open_source(void);
