/* From the records of --gpu to events on the CPU's clock, and to each frame's GPU time. */
#pragma once

#include "recorder/sources/shared/sink.h"
#include "wire/gpu.h"

/* A zeroed one has seen no timer. */
struct gpu_frames {
    ARRAY(struct gpu_timer *) timers; /* the one that last reported its progress comes last */
    uint64_t presents;
    bool has_timed; /* some frame got a time */
};

/* A jd_record_gpu_work, with its ticks converted. */
struct gpu_reading {
    int64_t earliest_ns, submitted_ns, read_ns;
    const struct jd_record_gpu_work *record;
};

/* All of these come in order of time. */
void gpu_frames_take_clock(struct gpu_frames *frames, uint32_t timer, int64_t time_ns, uint64_t gpu_ns);
void gpu_frames_take_work(struct gpu_frames *frames, struct sink *sink, uint32_t process,
                          const struct gpu_reading *reading);
void gpu_frames_take_progress(struct gpu_frames *frames, struct sink *sink, uint32_t timer, uint32_t thread,
                              int64_t reported_until_ns);

/* `recorded_ns` is when the call was made, and `time_ns` the time of the present's entry, which a program may give. */
struct gpu_present {
    uint32_t stream, thread;
    int64_t recorded_ns, time_ns;
    bool is_first; /* of its stream, so that it ends no frame */
};

void gpu_frames_take_present(struct gpu_frames *frames, const struct gpu_present *present);

/* Whether the process has presented for long enough to have GPU times, and has none. */
bool gpu_frames_are_missing(const struct gpu_frames *frames);

void gpu_frames_free(struct gpu_frames *frames);
