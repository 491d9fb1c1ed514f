/* What perf tells of a program and its descendants: as much as the kernel allows, which is found out by trying. */
#pragma once

#include "base/array.h"
#include "recorder/perf/ring.h"
#include "recorder/perf/tracepoint.h"

enum perf_power {
    PERF_SWITCHES = 1, /* when each thread left a CPU and got one */
    PERF_SAMPLES = 2,  /* stacks of running threads, with no signal */
    PERF_KERNEL = 4,   /* samples include the kernel, and a thread that blocks leaves its kernel stack */
    PERF_WAKEUPS = 8,  /* who woke each thread, and who held each CPU */
};

enum perf_ring_kind { RING_SAMPLES, RING_SWITCHES, RING_MACHINE, RING_KINDS };

/* A zeroed one gives no evidence. */
struct perf {
    uint32_t capabilities; /* bits of enum perf_power: the evidence that the kernel allows */
    int refusal;           /* the errno with which the kernel refused more */
    int64_t sample_period_ns;
    struct waking_layout waking;
    ARRAY(struct perf_ring) rings[RING_KINDS];
    ARRAY(int) other_fds;
    uint64_t *scratch;
};

/* Covers whatever this process or a descendant of it becomes by exec from now on. `sample_hz` may be 0 for none. */
void perf_start(struct perf *perf, uint32_t sample_hz);
void perf_stop(struct perf *perf);

/* Lets a child of fork read the rings, or else clears `capabilities`. Call this while the parent still has them. */
void perf_follow_fork(struct perf *perf);

enum perf_record_kind {
    RECORD_SAMPLE,
    RECORD_OUT,
    RECORD_IN,
    RECORD_BLOCKING_STACK,
    RECORD_WAKING,
    RECORD_CPU_TAKEN,
    RECORD_LOST,
    RECORD_SAMPLES_LOST
};

enum { PERF_REGISTERS = 32, PERF_STACK_BYTES = 32 << 10 };

/* Its pointers last only for the call. */
struct perf_record {
    enum perf_record_kind kind;
    int64_t time_ns;
    uint32_t cpu, pid, tid;
    bool preempted;     /* RECORD_OUT */
    uint32_t woken_tid; /* RECORD_WAKING, in which `tid` is 0 if an interrupt did it */
    uint64_t lost;

    const uint64_t *kernel_frames; /* innermost first */
    size_t kernel_depth;

    /* RECORD_SAMPLE */
    uint64_t pc;
    uint64_t registers[PERF_REGISTERS]; /* by DWARF number */
    uint32_t known;
    uint64_t stack_address;
    const uint8_t *stack;
    size_t stack_size;
};

typedef void perf_callback(void *context, const struct perf_record *parsed);

/* Gives what happened up to `until_ns`, ring by ring, and so not in time order. */
void perf_read(struct perf *perf, int64_t until_ns, perf_callback *on_record, void *context);
