/* The running profile: all of every thread's time, by stack and by the verdict on its frame, in bounded memory. */
#pragma once

#include "recorder/retain/slices.h"
#include "recorder/retain/spans.h"
#include "recorder/retain/time_accounting.h"

struct profiler {
    struct stack_pool pool;
    struct time_accounting accounting;
    ARRAY(struct timed_sample) waiting; /* for a verdict; one with no profiled thread is a frame, to be counted */
    span_array hitches, timed;          /* `timed` has the hitches too */
    struct map regions;                 /* by process */
    span_array all_regions;
    ARRAY(struct entry) ended_processes; /* of those with regions */
    struct slices slices;
    int64_t now_ns;
};

/* `profiler` must be zeroed. With `keep_all`, slices are short and whole. */
void profiler_start(struct profiler *profiler, struct chunk_writer *writer, const struct entry *run, bool keep_all);

void profiler_add_batch(struct profiler *profiler, const struct batch *batch);
void profiler_add_frame(struct profiler *profiler, uint32_t process, const struct frame *frame);

/* A hitch that is still going on. */
void profiler_add_hang(struct profiler *profiler, int64_t start_ns, int64_t end_ns);

/* Every frame up to `time_ns` has been added: writes the slices that end by then. */
void profiler_settle(struct profiler *profiler, int64_t time_ns);

void profiler_finish(struct profiler *profiler);
void profiler_free(struct profiler *profiler);
