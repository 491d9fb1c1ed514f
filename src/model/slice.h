/* The running profile of a recording: a series of slices of time, each with what the threads spent it on. */
#pragma once

#include "model/event.h"

/* Recordings store these numbers. */
enum activity { ACTIVITY_CPU, ACTIVITY_BLOCKED, ACTIVITY_RUNNABLE, ACTIVITIES };
enum during { DURING_OTHER, DURING_ON_TIME, DURING_HITCH, DURINGS };

struct slice_frames {
    uint64_t on_time, hitches;
};

/* It ends at the entry's time, and its ENTRY_SPENTs follow with the same time. */
struct slice_entry {
    int64_t start_ns;
    struct slice_frames frames;
    bool has_regions; /* the program has called jd_profile_start, in this slice or before */
    int64_t regions_ns;
    struct slice_frames region_frames;
    bool repeated; /* it sums all earlier slices, for when the segments before this one have been dropped */
};

struct spent_entry {
    const struct stack *stack;
    int64_t ns;
    uint64_t samples;
    const char *process, *thread;
    const struct stack *routine; /* the thread's: one frame, or null */
    bool is_main;
    uint8_t during;       /* an enum during */
    uint8_t activity;     /* an enum activity */
    uint8_t wait;         /* an enum jd_wait, if it was blocked */
    bool in_region;       /* between jd_profile_start and jd_profile_stop */
    bool repeated;        /* as its slice is */
    uint32_t pid;         /* 0 unless an earlier process of the same name was still alive */
    bool several_threads; /* more than one thread has gone by these names */
};
