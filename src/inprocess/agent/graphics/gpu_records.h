/* Writes the records of wire/gpu.h, for the timers of both OpenGL and Vulkan. */
#pragma once

#include "inprocess/writer/thread.h"
#include "wire/gpu.h"

static inline bool jd_gpu_is_wanted(void) {
    return jd_process.settings.times_gpu;
}

/* A number that no other timer of the process has. */
uint32_t jd_gpu_new_timer(void);

/* The calling thread submits work now. Fills in the submission's number, time and thread. */
void jd_gpu_note_submit(struct jd_record_gpu_work *work, bool with_stack);

void jd_gpu_write_work(uint32_t timer, const struct jd_record_gpu_work *work);

/* Work is being submitted that will get no times. */
void jd_gpu_write_untimed(uint32_t timer);

void jd_gpu_write_progress(uint32_t timer, uint64_t reported_until_ticks);

/* The GPU's clock drifts against the CPU's, so it is read once a second. If that is due, sets `*read_ticks` to now. */
bool jd_gpu_clock_is_due(uint64_t *read_ticks);

/* Writes a reading that began at `read_ticks`, unless it took too long to tell its time. */
void jd_gpu_write_clock(uint32_t timer, uint64_t read_ticks, uint64_t gpu_ns);
