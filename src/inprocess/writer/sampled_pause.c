#include "inprocess/writer/sampled_pause.h"

#include "inprocess/writer/ring.h"

/* A gap longer than the time between samples was spent off the CPU. */
static uint64_t half_of_gap(const struct jd_sampled_pause *pause, uint64_t from_ticks, uint64_t to_ticks) {
    uint64_t gap = to_ticks > from_ticks ? to_ticks - from_ticks : 0;
    return (gap < pause->interval_ticks ? gap : pause->interval_ticks) / 2;
}

void jd_sampled_pause_close(struct jd_thread *self, uint64_t ticks) {
    struct jd_sampled_pause *pause = &self->sampled_pause;
    if (!__atomic_exchange_n(&pause->identity, 0, __ATOMIC_SEQ_CST) || pause->samples < 2 ||
        pause->pid != jd_process.pid)
        return;
    uint64_t end_ticks = pause->last_ticks + half_of_gap(pause, pause->last_ticks, ticks);
    jd_ring_write(self, JD_RING_WAITS, JD_RECORD_PAUSE_BEGIN, pause->name, 0, pause->start_ticks);
    jd_ring_write(self, JD_RING_WAITS, JD_RECORD_PAUSE_END, 0, 0, end_ticks);
}

void jd_sampled_pause_note(struct jd_thread *self, uint32_t name, uint64_t identity, uint64_t cpu_ns) {
    struct jd_sampled_pause *pause = &self->sampled_pause;
    uint64_t ticks = self->usage.ticks;
    if (identity != pause->identity)
        jd_sampled_pause_close(self, ticks);
    if (!identity)
        return;
    pause->interval_ticks = cpu_ns / 1000 * jd_ticks_per_ms() / 1000;
    if (!pause->identity) {
        pause->start_ticks = ticks - half_of_gap(pause, pause->previous_ticks, ticks);
        pause->samples = 0;
        pause->name = name;
        pause->pid = jd_process.pid;
    }
    pause->identity = identity;
    pause->last_ticks = ticks;
    pause->samples++;
}
