/* Reads from /proc what each thread of a process is doing, and copies the stacks of those that are blocked. */
#pragma once

#include "recorder/sources/proc/mapped_pages.h"
#include "recorder/sources/proc/maps_reader.h"
#include "recorder/sources/shared/source.h"

/* Given its first two members, a zeroed one is ready. */
struct thread_sampler {
    struct source_context *context;
    struct live_process *process;
    ARRAY(struct sampled_slot) slots;
    int64_t now_ns;
    bool saw_change; /* the last sample of all threads found one runnable, or newly blocked outside a wrapped call */
    struct mapped_pages mapped_pages;
    struct maps_reader maps_reader;
};

/* Equal samples of a thread in a row become one EVENT_PROC_SAMPLE, which is added when the row ends. */
void thread_sampler_sample(struct thread_sampler *sampler, int64_t now_ns);
void thread_sampler_sample_one(struct thread_sampler *sampler, uint32_t thread, int64_t now_ns);

/* Ends every thread's row of samples. */
void thread_sampler_flush(struct thread_sampler *sampler);

/* Adds an ENTRY_STALL_THREAD for each thread. */
void thread_sampler_dump(struct thread_sampler *sampler, int64_t now_ns);

void thread_sampler_free(struct thread_sampler *sampler);
