/* Where the threads spent their time, as weighted stacks. profile_functions.h and profile_tree.h add them up. */
#pragma once

#include "analysis/graph/timeline.h"

/* Threads with one name and one start routine, in processes of one name. */
struct profile_thread {
    const char *process;
    struct thread_group thread_group;
    uint32_t pid;         /* 0 unless an earlier process of the same name was still alive */
    bool several_threads; /* their times add up, and so may exceed the time that passed */
};

struct profile_stack {
    const struct stack *stack; /* null for time that has none */
    const struct profile_thread *thread;
    int64_t ns;
    uint64_t samples;
    enum during during;
    enum activity activity;
    enum jd_wait wait; /* JD_WAIT_NONE unless it was blocked in a call that is known */
    bool in_region;
};

/* The calls of one function by one kind of thread. calls.h joins them to the rows. */
struct profile_calls {
    const struct location *function;
    const struct profile_thread *thread; /* null if it is not known */
    uint64_t all, inside;                /* the latter are those in regions */
    bool all_is_cut, inside_is_cut;      /* some were counted together with calls before or after the profile's time */
    uint64_t last_outside, last_inside;  /* as the recording had them */
};

/* A zeroed one is empty. All but `state` may be read once it is finished. */
struct profile {
    ARRAY(struct profile_stack) stacks;     /* no two alike */
    ARRAY(struct profile_thread *) threads; /* by CPU time, most first */
    ARRAY(struct profile_calls) calls;
    struct slice_frames frames;
    int64_t start_ns, end_ns; /* of the slices that were taken; both 0 if there were none */
    int64_t wall_ns;          /* the time that it covers */
    bool in_regions;          /* it covers only the regions between jd_profile_start and jd_profile_stop */
    struct {
        struct map stacks, threads, calls;
        struct slice_frames region_frames;
        int64_t regions_ns, slice_end_ns;
        bool has_slice, takes_slice, slice_is_repeated;
    } state;
};

/* Takes an ENTRY_SLICE or ENTRY_SPENT. A slice counts if it lies mostly between the two times, or they
 * mostly in it. */
void profile_add(struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* The kind of thread that a row speaks of, which is added if it is new. */
const struct profile_thread *profile_thread_for(struct profile *profile, const struct spent_entry *spent);

/* Which stacks to add up. A zeroed one takes the CPU time of all threads, in frames or not. */
struct profile_filter {
    bool off_cpu;                        /* the time that threads did not run, instead */
    bool hitches_only;                   /* what fell in late frames, freezes and gaps */
    const struct profile_thread *thread; /* or null for all */
};

bool profile_filter_holds(const struct profile_filter *filter, const struct profile_stack *stack);

struct profile_amount {
    int64_t ns;
    int64_t hitch_ns, on_time_ns; /* parts of `ns` */
    uint64_t samples;
};

void profile_amount_add(struct profile_amount *amount, const struct profile_stack *stack);

struct profile_sum {
    struct profile_amount all;
    struct profile_amount incomplete; /* in stacks that were not unwound to their root */
    struct profile_amount stackless;
};

struct profile_sum profile_sum(const struct profile *profile, const struct profile_filter *filter);

/* The samples really taken in a second of CPU time; 0 with none. */
double profile_sample_hz(const struct profile *profile);

/* How much more of this there was in a mean hitch than in a mean on-time frame. */
int64_t profile_excess_ns(const struct profile *profile, const struct profile_amount *amount);

/* What a stack's thread was waiting for, as a last frame: "[mutex]", "[waiting for a CPU]". "[no stack]" for CPU time
 * with no stack, and null for any other. */
const char *profile_stack_label(const struct profile_stack *stack);

/* The frame that stands for the missing root of a stack. */
#define PROFILE_INCOMPLETE "[incomplete]"
