/* Records the pauses of a runtime that does not report them, from the CPU samples that find a thread in one.
 *
 * A pause is taken to begin half way between its first sample and the last moment at which the thread was seen outside
 * it, and to end likewise. One sample alone does not tell a length, and makes no pause. */
#pragma once

#include "inprocess/writer/thread.h"

/* For a walker, at each CPU sample. `identity` stays the same within a pause, and is 0 outside any. `name` is a site.
 */
void jd_sampled_pause_note(struct jd_thread *self, uint32_t name, uint64_t identity, uint64_t cpu_ns);

void jd_sampled_pause_close(struct jd_thread *self, uint64_t ticks);

/* The thread is running the program's code. This gets a pause to the recorder before the frame that it made late. */
static inline void jd_sampled_pause_end(struct jd_thread *self, uint64_t ticks) {
    if (!LIKELY(!self->sampled_pause.identity))
        jd_sampled_pause_close(self, ticks);
}
