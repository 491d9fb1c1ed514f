/* Stacks with their scripts' frames, whether a thread copied those itself or the recorder must fetch them. */
#pragma once

#include "recorder/batch/interleave.h"
#include "recorder/sources/process.h"

/* A blocked thread, for a walker that reads the process's memory. */
struct outside_walk {
    struct live_process *process;
    struct workbench *bench;
    uint32_t tid;
    uint64_t handle;    /* its pthread_t */
    const void *layout; /* a private copy of what the program published, which may be nonsense */
};

/* As a jd_runtime_walker. */
typedef uint32_t outside_walker(const struct outside_walk *walk, struct script_frame *frames, uint32_t capacity,
                                bool *cut);

/* These last as long as the collector, and are never null. A `line` of 0 stands for the first. */
const struct location *script_location(struct workbench *bench, const char *name, const char *file, uint32_t first_line,
                                       uint32_t line);
const struct location *script_site_location(struct live_process *process, struct workbench *bench, uint32_t site);

/* Both return a scratch stack, which lasts until the next unwinding. */
const struct raw_stack *stack_of_record(struct live_process *process, struct workbench *bench,
                                        const struct jd_record_stack *record, const struct stack_copy *copy,
                                        int64_t time_ns);
const struct raw_stack *stack_from_outside(struct live_process *process, struct workbench *bench, size_t slot,
                                           const struct stack_copy *copy, int64_t time_ns);
