/* Turns one thread's events into weighted samples for the running profile, so that each moment counts once. */
#pragma once

#include "analysis/graph/timeline.h"
#include "recorder/retain/profile_table.h"

/* A weighted sample, with the time that it stands for. Its `during` and `in_region` are yet to be found. */
struct timed_sample {
    struct weighted_sample sample;
    int64_t start_ns, end_ns;
    uint32_t process;
};

/* The sample and its stack last only for the call. */
typedef void sample_callback(void *context, const struct timed_sample *timed);

/* Set the first five members, and zero the rest. */
struct thread_account {
    const struct profiled_thread *thread;
    uint32_t process;
    struct stack_pool *pool;
    sample_callback *on_sample;
    void *context;

    struct thread_events events; /* those that are not yet accounted for */
    size_t event_count;
    int64_t accounted_ns; /* up to here */
    int64_t reading_ns;   /* the end of the latest usage reading */
    int64_t unsampled_ns; /* CPU time that no sample stands for so far */
    /* Short times off the CPU, while they add up: one for each kind of wait, and one for waiting for a CPU. */
    ARRAY(struct timed_sample) partial;
};

bool thread_account_wants(const struct event *event);

void thread_account_add(struct thread_account *account, const struct event *event, const struct raw_stack *stack);

/* Gives the samples for as much of the time before `now_ns` as is known for certain. */
void thread_account_advance(struct thread_account *account, int64_t now_ns);

/* The thread has ended: gives what is left, and frees the rest. */
void thread_account_close(struct thread_account *account);
