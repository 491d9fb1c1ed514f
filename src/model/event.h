/* A piece of evidence about what one thread did between two times. */
#pragma once

#include "model/catalog.h"
#include "model/waits.h"
#include "wire/records.h"

/* Recordings store these numbers, so new ones go last. */
enum event_type {
    EVENT_USAGE,       /* CPU time, page faults and context switches between two readings of the kernel's counters */
    EVENT_WAIT,        /* a wrapped call that may have blocked; `flags` are an enum jd_wait_flag */
    EVENT_DRIVER,      /* the same for a call into the graphics driver, which may hold other waits */
    EVENT_SAMPLE,      /* the thread's stack at the end of a `wait`, or a CPU sample if that is JD_WAIT_NONE */
    EVENT_PROC_SAMPLE, /* the thread's state as the recorder read it from /proc */
    EVENT_ZONE,        /* `text` is the zone's name */
    EVENT_RELEASE,     /* the thread unlocked, signalled or wrote to `sync_object`; see enum jd_release_flag */
    EVENT_STOP,        /* the whole process stood still; `thread` is 0 */
    EVENT_PAUSE,       /* the thread's runtime paused; `text` is the pause's name */
    EVENT_DECLARED,    /* see model/declared.h; `text` is the state's name, and `flags` an enum state_class */
    /* An off-CPU interval, from perf. If the thread was runnable, `text` names what held the CPU. If it was blocked,
     * `stack` is the kernel's, and `text` names the process `waker_pid`. */
    EVENT_OFF_CPU,
    EVENT_FAULTED_FILE, /* the thread waited for pages, and `text` is the mapped file that gained them */
    /* See model/outsider.h. `text` is the outsider's name. */
    EVENT_CONTENDER,  /* something else used the thread's CPU */
    EVENT_PEER,       /* the thread was waiting for another process */
    EVENT_GPU_WORK,   /* the GPU ran work that the thread had submitted */
    EVENT_GPU_SUBMIT, /* the thread's stack as it submitted that work */
    EVENT_TYPES,
};

/* The `flags` of EVENT_PROC_SAMPLE and EVENT_OFF_CPU. */
enum thread_state_flag {
    THREAD_RUNNABLE = 1, /* on a CPU, or waiting for one */
    THREAD_FAULTING = 2, /* blocked outside any system call */
};

/* The members of each union share one field of the recording. A comment names the types of event that use a member. */
struct event {
    int64_t start_ns, end_ns;
    uint32_t process;
    uint32_t thread; /* its serial number in the process */
    uint8_t type;    /* an enum event_type */
    uint8_t wait;    /* an enum jd_wait */
    uint16_t flags;
    uint32_t minor_faults, major_faults; /* usage */
    union {
        uint32_t blocks;  /* usage: voluntary context switches */
        uint32_t carrier; /* declared: the real thread that declared the state, or 0 */
    };
    uint32_t preemptions; /* usage: involuntary context switches */
    union {
        uint64_t sync_object; /* wait, /proc sample, release: the lock, condition, pipe or the like; or 0 */
        uint64_t kernel_ns;   /* CPU sample: time since the last sample in a kernel that samples cannot see */
        uint64_t outsider_id; /* contender, peer: its pid or tid, or 0 */
        uint64_t waker;       /* declared, off-CPU: the thread of this process that ended the wait, or 0 */
        uint64_t submission;  /* GPU work and its submit: a number that the two share */
        uint64_t executor;    /* pause: the thread that carried it out, if that is not the one that set it off; or 0 */
    };
    union {
        uint64_t cpu_ns;         /* usage, contender; CPU sample: since the last sample, without `kernel_ns` */
        uint64_t wait_detail;    /* wait: whichever of the next four its flags select */
        uint64_t asked_ns;       /* JD_WAIT_ASKED */
        uint64_t overslept_ns;   /* JD_WAIT_OVERSLEPT */
        uint64_t relocked_mutex; /* JD_WAIT_RELOCKED */
        uint64_t child_pid;      /* JD_WAIT_FOR_PID */
        uint64_t hint_object;    /* JD_WAIT_WINDOWS_OBJECT: a release of this may have ended the wait; or 0 */
        uint64_t served_object;  /* release: as in struct jd_record_release */
        uint64_t lock_holder;    /* /proc sample: the thread that held the lock, or 0 */
        uint64_t zone_depth;     /* zone: how many zones were open around it */
        uint64_t generation;     /* pause: of the garbage collector */
        uint64_t woken_for_ns;   /* declared: how long before its end the wait was ended */
        uint64_t submitted_ns;   /* GPU work: when it was submitted */
        uint64_t waker_pid;      /* off-CPU: the other process that ended the block, or 0 */
    };
    const struct stack *stack;
    const char *text; /* may be null */
};

const char *source_name(enum jd_source source);
