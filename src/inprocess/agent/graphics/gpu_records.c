#include "inprocess/agent/graphics/gpu_records.h"

#include "inprocess/writer/stacks.h"

static uint32_t timers, submissions;

uint32_t jd_gpu_new_timer(void) {
    return FETCH_ADD(timers, 1) + 1;
}

void jd_gpu_note_submit(struct jd_record_gpu_work *work, bool with_stack) {
    struct jd_thread *self = jd_self();
    work->submission = FETCH_ADD(submissions, 1) + 1;
    work->submit_ticks = jd_ticks();
    work->thread = self ? self->serial : 0;
    if (self && with_stack)
        jd_copy_submitting_stack(self, work->submission, work->submit_ticks);
}

void jd_gpu_write_work(uint32_t timer, const struct jd_record_gpu_work *work) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_append(self, JD_RING_WAITS, JD_RECORD_GPU_WORK, timer, &work->head, sizeof *work, jd_ticks());
}

void jd_gpu_write_untimed(uint32_t timer) {
    jd_gpu_write_work(timer, &(struct jd_record_gpu_work){.submit_ticks = jd_ticks(), .flags = JD_GPU_UNTIMED});
}

void jd_gpu_write_progress(uint32_t timer, uint64_t reported_until_ticks) {
    jd_write_object(JD_RECORD_GPU_PROGRESS, timer, reported_until_ticks);
}

bool jd_gpu_clock_is_due(uint64_t *read_ticks) {
    uint64_t ticks = jd_ticks();
    if (*read_ticks && ticks - *read_ticks < 1000 * jd_ticks_per_ms())
        return false;
    *read_ticks = ticks;
    return true;
}

void jd_gpu_write_clock(uint32_t timer, uint64_t read_ticks, uint64_t gpu_ns) {
    uint64_t length_ticks = jd_ticks() - read_ticks;
    struct jd_thread *self = jd_self();
    if (self && gpu_ns && length_ticks < jd_ticks_per_ms() / 5)
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_GPU_CLOCK, timer, gpu_ns, read_ticks + length_ticks / 2);
}
