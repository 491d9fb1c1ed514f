/* The script frames of a stack, whether its thread copied them itself or the recorder must fetch them. */
#pragma once

#include "recorder/sources/shared/process.h"

/* A blocked thread, for a walker that reads the process's memory. */
struct outside_walk {
    struct live_process *process;
    struct sink *sink;
    uint32_t tid;
    uint64_t handle;    /* its pthread_t */
    const void *layout; /* a private copy of what the program published, which may be nonsense */
};

/* As a jd_runtime_walker. */
typedef uint32_t outside_walker(const struct outside_walk *walk, struct script_frame *frames, uint32_t capacity,
                                bool *cut);

/* As sink_script_location, for a site of the process. */
const struct location *script_site_location(struct live_process *process, struct sink *sink, uint32_t site);

/* Both fill in `frames`, which the result points to. */
struct script_capture script_frames_of_record(struct live_process *process, struct sink *sink,
                                              const struct jd_record_stack *record,
                                              struct script_frame frames[JD_RUNTIME_MAX_FRAMES]);
struct script_capture script_frames_from_outside(struct live_process *process, struct sink *sink, size_t slot,
                                                 struct script_frame frames[JD_RUNTIME_MAX_FRAMES]);
