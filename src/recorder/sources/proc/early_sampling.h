/* A block that no wrapper sees, and that is over before its frame is due, makes the frame late and leaves no evidence.
 * Once that has happened twice, the thread that blocked is sampled all through its frames for a while.
 *
 *     present          due            present         due            present         due
 *     |--[block]-------|-s-s-|  ...   |--[block]------|-s-s-|  ...   |-s[s-s-s]s-s-s-|-s-s-|
 */
#pragma once

#include "recorder/sources/proc/thread_sampler.h"
#include "recorder/sources/proc/unwrapped_blocks.h"

/* A zeroed one is ready. */
struct early_sampling {
    struct unwrapped_blocks blocks;       /* of the threads that present */
    int64_t frame_start_ns, frame_due_ns; /* of the latest overdue frame */
    int64_t counted_frame_ns;             /* the start of the latest overdue frame that had such a block */
    uint32_t thread;                      /* the thread that is being sampled, or 0 */
    int64_t next_sample_ns, until_ns;
};

static inline void early_sampling_note_overdue(struct early_sampling *early, int64_t start_ns, int64_t due_ns) {
    early->frame_start_ns = start_ns;
    early->frame_due_ns = due_ns;
}

/* The watchdog sleeps through most late cycles, and learns of them from their records. */
void early_sampling_note_overrun(struct early_sampling *early, const struct live_stream *stream);

/* Takes any event of the process. */
void early_sampling_take(struct early_sampling *early, const struct live_process *process, const struct event *event);

/* For a round in which no frame is overdue. Returns when the next sample is due, or TIME_MAX. */
int64_t early_sampling_poll(struct early_sampling *early, struct thread_sampler *sampler, int64_t now_ns);
