/* A thread's slot, and the state that the thread keeps between records. */
#pragma once

#include "inprocess/writer/main_loop.h"
#include "inprocess/writer/process.h"
#include "wire/calls.h"
#include "wire/records.h"

struct jd_ring_writer {
    struct jd_block *block; /* null until this thread first writes to the ring */
    uint32_t used;          /* the block's count before the open record */
    uint32_t busy;
};

/* The kernel's running totals for a thread. */
struct jd_usage {
    uint64_t ticks, cpu_ns;
    uint32_t minor_faults, major_faults, blocks, preemptions;
};

/* A thread's table of call counts, as its own hooks see it. The mask is read first, and a table is only replaced by a
 * larger table, so a signal handler that replaces it leaves the pair safe to use. */
struct jd_call_cursor {
    struct jd_call_entry *entries; /* null while the thread has no table */
    uintptr_t mask;                /* of a home bucket's offset in bytes */
};

/* See sampled_pause.h. */
struct jd_sampled_pause {
    uint64_t identity; /* 0 while none is open */
    uint64_t start_ticks, last_ticks, interval_ticks;
    uint64_t previous_ticks; /* of the reading of usage before the latest sample's */
    uint32_t name, samples, pid;
};

/* See cycles.h. */
struct jd_cycle_state {
    uint64_t start_ticks; /* 0 while none is open */
    uint64_t key;
    int64_t start_ns, due_ns, deadline_ns;
    int64_t reserved_ns;
    uint64_t quiet_until_ticks; /* up to then it only waits for its next cycle, and its waits take no readings */
    enum jd_source source;
    uint32_t flags, period_ns;
    uint8_t since_reading;
    bool was_late, has_reserved, excuses_lateness;
};

/* The waits between cycles since the last reading of usage. */
struct jd_quiet_waits {
    uint64_t ticks, end_ticks; /* their total length, and the end of the last */
    uint32_t count;
};

struct jd_thread {
    struct jd_slot *slot;
    uint32_t serial;
    bool unrecorded; /* the thread found no slot, is claiming a slot, or has ended */
    bool marks_own_frames;
    bool has_presented;
    bool has_runtime;
    bool runs_windows_code;
    bool was_suspended; /* by a collector, since its last wait began */
    uint8_t exit_rounds;
    struct jd_ring_writer rings[JD_RINGS];
    struct jd_cursor_ *borrower; /* an inline cursor that was lent the program ring's block */
    struct jd_usage usage;
    uint64_t blit_ns, wait_ns; /* spent in the driver since the last present */
    uint64_t idle_ns;          /* and in its event loop */
    struct jd_main_loop main_loop;
    const struct jd_shadow_stack *shadow_stack;
    uint64_t woke_ticks;   /* when its last wait ended, but for one on a lock, a file or a child */
    uint64_t closed_ticks; /* when it last finished a record */
    uintptr_t routine;
    uintptr_t stack_top; /* 0 if not known */
    struct jd_call_cursor calls;
    struct jd_sampled_pause sampled_pause;
    struct jd_cycle_state cycle;
    struct jd_quiet_waits quiet_waits;
};

extern _Thread_local struct jd_thread jd_thread __attribute__((tls_model("initial-exec")));

/* The slow path of jd_self: follows a fork, and claims a slot. */
struct jd_thread *jd_thread_begin(void);

/* The same for the sampling signal's handler, which must not allocate. */
struct jd_thread *jd_thread_begin_in_handler(void);

/* The calling thread, or null if it is not being recorded. Safe in a signal handler. */
static inline struct jd_thread *jd_self(void) {
    if (LIKELY(jd_thread.slot && LOAD(*jd_process.state) == JD_RECORDING))
        return &jd_thread;
    return jd_thread_begin();
}

/* Arranges for threads to free their slots as they end. */
bool jd_threads_prepare(void);

/* The table stays with the slot, for its next thread. */
static inline void jd_thread_drop_call_table(void) {
    STORE(jd_thread.calls.entries, NULL);
    SIGNAL_FENCE();
    STORE(jd_thread.calls.mask, 0);
}

/* Appends a jd_record_object to the calling thread's waits ring, where no flood of zones can push it out. */
void jd_write_object(enum jd_record_type type, uint32_t word, uint64_t object);

/* In a child after fork: drops the slot, which is the parent's. */
void jd_thread_forget(void);

/* Records a thread's name. `slot` may be another thread's. */
void jd_thread_rename(struct jd_thread *self, struct jd_slot *slot, const char *name);

/* The same for a name that may be longer than the kernel allows. */
void jd_thread_rename_in_full(struct jd_thread *self, struct jd_slot *slot, const char *name);

/* Records what the thread has used since the last reading. A reading costs two system calls. */
void jd_usage_read(struct jd_thread *self, uint64_t ticks);

/* The same with one system call, right after a wait in which the thread did nothing but block. */
void jd_usage_read_on_waking(struct jd_thread *self, uint64_t ticks);

/* Readings are at least 0.2 ms apart, which bounds both the cost and the error of splitting time at this point. */
static inline bool jd_usage_is_due(const struct jd_thread *self, uint64_t ticks) {
    return ticks - self->usage.ticks >= jd_ticks_per_ms() / 5 && ticks >= self->cycle.quiet_until_ticks;
}

/* Returns whether it read. */
static inline bool jd_usage_update(struct jd_thread *self, uint64_t ticks) {
    bool is_due = jd_usage_is_due(self, ticks);
    if (is_due)
        jd_usage_read(self, ticks);
    return is_due;
}
