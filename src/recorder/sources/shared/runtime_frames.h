/* The script frames of a stack, whether its thread copied them itself or the recorder must fetch them. */
#pragma once

#include "recorder/sources/shared/process.h"

/* As sink_script_location, for a site of the process. */
const struct location *script_site_location(struct live_process *process, struct sink *sink, uint32_t site);

/* Both fill in `frames`, which the result points to. */
struct script_capture script_frames_of_record(struct live_process *process, struct sink *sink,
                                              const struct jd_record_stack *record,
                                              struct script_frame frames[JD_RUNTIME_MAX_FRAMES]);
struct script_capture script_frames_from_outside(struct live_process *process, struct sink *sink, size_t slot,
                                                 uint64_t stack_pointer,
                                                 struct script_frame frames[JD_RUNTIME_MAX_FRAMES]);

/* The pthread_t of the thread that holds the interpreter lock which `object` is in, or 0. */
uint64_t interpreter_lock_holder(struct live_process *process, uint64_t object);
