/* What a recording is a series of. The recorder makes entries, the file stores them, and the analysis reads them, live
 * or later. docs/format.md says what each means. */
#pragma once

#include "model/calls.h"
#include "model/event.h"
#include "model/gpu.h"
#include "model/machine.h"
#include "model/mark.h"
#include "model/picture.h"
#include "model/present.h"
#include "model/slice.h"
#include "model/sound.h"
#include "model/statistics.h"
#include "model/zone_table.h"
#include "runtimes/table.h"
#include "runtimes/unknown.h"

/* Recordings store these numbers, so new ones go last. */
enum entry_type {
    /* These three give ids to what other entries refer to. They never leave src/formats/recording. */
    ENTRY_NAME = 1,
    ENTRY_LOCATION,
    ENTRY_STACK,

    ENTRY_RUN,
    ENTRY_END,
    ENTRY_NOTE,
    ENTRY_LOSS,
    ENTRY_PROCESS,
    ENTRY_PROCESS_END,
    ENTRY_STREAM,
    ENTRY_STREAM_END,
    ENTRY_PRESENT,
    ENTRY_TOTALS,
    ENTRY_OP_TOTALS,
    ENTRY_THREAD,
    ENTRY_THREAD_END,
    ENTRY_EVENT,
    ENTRY_KEPT,
    ENTRY_SETTLED,
    ENTRY_STALL_THREAD,
    ENTRY_STALL,
    ENTRY_REFRESH,
    ENTRY_FACT,
    ENTRY_PAUSE,
    ENTRY_PAUSE_TOTALS,
    ENTRY_DISTRIBUTION,
    ENTRY_FOOTPRINT,
    ENTRY_STATISTIC,
    ENTRY_INCREASES,
    ENTRY_ZONE_TIMES,
    ENTRY_ZONE_TOTALS,
    ENTRY_TRACE,
    ENTRY_TRACES_LEFT_OUT,
    ENTRY_PROFILE,
    ENTRY_SLICE,
    ENTRY_SPENT,
    ENTRY_COST,
    ENTRY_CALLS,
    ENTRY_MACHINE,
    ENTRY_GPU_FRAME,
    ENTRY_GPU_USAGE,
    ENTRY_DISPLAY,
    ENTRY_PICTURE,
    ENTRY_MARK,
    ENTRY_CYCLES, /* a reader gives each of its cycles as an ENTRY_PRESENT */
    ENTRY_XRUN,
    ENTRY_SOUND,
    ENTRY_TYPES,
};

enum evidence {
    EVIDENCE_AGENT = 1,
    EVIDENCE_SWITCHES = 2,
    EVIDENCE_WAKEUPS = 4,
    EVIDENCE_PERF_SAMPLES = 8,
    EVIDENCE_KERNEL = 16
};

/* Things that the user should know about a run. Recordings store these numbers. */
enum note_kind {
    NOTE_STATIC,           /* `text` was started, and is statically linked */
    NOTE_PRIVILEGED,       /* it is setuid or setgid, or has capabilities */
    NOTE_FOREIGN,          /* it is for another architecture */
    NOTE_AGENT_UNREADABLE, /* it would not have been able to read the agent */
    NOTE_SANDBOXED,        /* `text` had a seccomp filter that forbade some of the agent's calls */
    NOTE_UNWATCHED,        /* `text` could not be looked at from outside */
    NOTE_NO_SAMPLES,       /* this kernel's CPU timers could cut calls short */
    NOTE_NEVER_CALLED,
    NOTE_NO_AGENT,      /* `text` had libjudder alone */
    NOTE_NO_I386_AGENT, /* `text` is for 32-bit x86, and judder was built with no agent for that */
    NOTE_FIRST_RUNTIME, /* see NOTE_OF_RUNTIME */
    NOTE_CALLS_LOST,
    NOTE_NO_CALLS,           /* --count-calls was given, and no process counted a call */
    NOTE_FILTERED = 32,      /* a seccomp filter kept a program from being recorded */
    NOTE_SANDBOX_REFUSED,    /* `text` ran under bubblewrap, and the user refused judder's mounts */
    NOTE_SANDBOX_CLOSED,     /* or they could not be added */
    NOTE_SESSION_HIDDEN,     /* `text` could not see the session's folder */
    NOTE_OTHER_LIBC,         /* its C library could not have loaded the agent */
    NOTE_PORTAL,             /* `text` had a service outside the run start a program */
    NOTE_NO_WINESERVER = 40, /* `text` ran under Wine, whose server was not recorded */
    NOTE_NO_GPU_TIMES = 52,  /* `text` presented under --gpu, and no frame got a time */
    NOTE_LATER_RUNTIMES = 64,
    NOTE_UNKNOWN_RUNTIMES = 96, /* `text` had this row of runtimes/unknown.h, or a later row for a later number */
    NOTE_KINDS = NOTE_UNKNOWN_RUNTIMES + JD_UNKNOWN_RUNTIMES,
};

/* `text` ran this runtime, in a version that judder cannot read. Release 0.1 gave the first runtime its number. */
#define NOTE_OF_RUNTIME(id) ((id) == JD_FIRST_RUNTIME ? NOTE_FIRST_RUNTIME : NOTE_LATER_RUNTIMES + (id))

struct run_entry {
    const char *command;
    const char *version;
    uint64_t unix_ns; /* the time of day at the entry's time */
    uint32_t evidence;
    uint32_t sample_hz;
    double refresh_hz;     /* as the user gave it, or 0 */
    int64_t long_pause_ns; /* a pause of this length tags its frame */
    uint32_t segment;      /* how many came before this one */
};

struct end_entry {
    uint32_t wait_status;
    uint64_t processes; /* how many processes were recorded */
    uint32_t pid;       /* of the program, if the recorder was its parent */
    struct jd_footprint footprint;
    int64_t requested_ns; /* when a signal last asked for the run to end, or 0 */
};

struct note_entry {
    uint32_t kind;
    const char *text;
};

struct loss_entry {
    uint32_t kind;
    uint64_t count; /* since the start of the run */
};

struct process_entry {
    uint32_t id, pid;
    const char *name;
};

struct stream_entry {
    uint32_t id, process;
    uint32_t source; /* an enum jd_source */
    const char *name;
    uint32_t dropped;  /* in ENTRY_STREAM_END: video frames given up after the last present */
    bool sampled;      /* in a log whose rows are not frames; never stored */
    bool exited;       /* in ENTRY_STREAM_END: the program itself closed the window, or exited */
    bool has_no_vsync; /* as a log says; never stored */
    bool is_picked;    /* the user asked for it beside the picture */
};

/* The program has said what its display's rate is, for the stream's presents from here on. */
struct refresh_entry {
    uint32_t stream;
    double hz; /* 0 to infer it again */
};

/* Something that the program said about the rig. A later one with the same key replaces it. */
struct fact_entry {
    const char *key, *value;
    bool is_of_machine; /* the recorder found it instead; these have keys of their own */
};

struct present_entry {
    uint32_t stream;
    uint64_t number; /* from 1; 0 for the one after the stream's last */
    struct present present;
};

struct numbers {
    const uint64_t *values;
    size_t count;
};

/* How much a process's sums rose up to the present at the entry's time, since the one before. */
struct increases_entry {
    uint32_t process;
    struct numbers pairs; /* of a statistic's number and an amount */
};

/* A stream's totals up to the present numbered `through`, for when the segments before this one have been dropped. */
struct totals_entry {
    uint32_t stream;
    uint64_t through;
    const char *op; /* in ENTRY_OP_TOTALS */
    struct numbers numbers;
};

/* Recordings store these numbers. */
enum priority_scale { PRIORITY_UNKNOWN, PRIORITY_NICE, PRIORITY_REAL_TIME, PRIORITY_OWN, PRIORITY_SCALES };
enum role { ROLE_MAIN = 1, ROLE_PRESENTER = 2 };

struct priority {
    uint32_t scale;
    int32_t value;
};

struct thread_entry {
    uint32_t process, serial, tid;
    const char *name;
    const struct stack *routine; /* one frame, or null */
    struct priority priority;
    uint32_t roles; /* those that its program declared; `tid` is then the program's handle for it */
};

/* A stall's threads come first, each as an EVENT_PROC_SAMPLE, and then this. */
struct stall_entry {
    uint32_t stream;
    uint32_t presenter;
    int64_t start_ns;
    int64_t recorder_late_ns;
    const char *pause;           /* the name of one that ran in it, or null */
    bool handover;               /* such an op is waiting for the next frame */
    bool stopped;                /* the whole process was */
    int64_t recorder_starved_ns; /* the part of its lateness in which the recorder waited for a CPU */
    bool by_flag_alone;          /* only the next present will tell whether the picture was still moving */
};

struct trace_entry {
    uint32_t pid, tid;
    const char *thread;
    const char *site;     /* the trace's name, a colon, and the format */
    struct numbers words; /* the arguments, as wire/trace/pack.h has them */
};

struct profile_entry {
    uint32_t process;
    bool running;
};

/* What judder itself has used since the start of the run. */
struct cost {
    int64_t recorder_cpu_ns;
    uint64_t recorder_peak_bytes;
    uint64_t file_bytes; /* with those that have since been dropped */
    int64_t program_ns;  /* that the program's threads spent writing presents, waits and stacks */
    uint64_t records;    /* of every kind */
};

struct entry {
    enum entry_type type;
    int64_t time_ns; /* an event's end; a present's return */
    union {
        struct run_entry run;
        struct end_entry end;
        struct note_entry note;
        struct loss_entry loss;
        struct process_entry process; /* also ENTRY_PROCESS_END */
        struct stream_entry stream;   /* also ENTRY_STREAM_END */
        struct present_entry present;
        struct totals_entry totals; /* also ENTRY_OP_TOTALS, ENTRY_DISTRIBUTION and ENTRY_PAUSE_TOTALS */
        struct thread_entry thread; /* also ENTRY_THREAD_END */
        struct event event;         /* also ENTRY_STALL_THREAD, and ENTRY_PAUSE: an EVENT_PAUSE, which is always kept */
        int64_t kept_from_ns;
        struct stall_entry stall;
        struct refresh_entry refresh;
        struct display_entry display;
        struct picture_entry picture;
        struct fact_entry fact;
        struct mark_entry mark;
        struct footprint_entry footprint;
        struct statistic_entry statistic;
        struct increases_entry increases;
        struct zone_times zone; /* ENTRY_ZONE_TIMES and ENTRY_ZONE_TOTALS */
        struct trace_entry trace;
        uint64_t traces_left_out; /* since the start of the run */
        struct profile_entry profile;
        struct calls_entry calls;
        struct slice_entry slice;
        struct spent_entry spent;
        struct cost cost;
        struct machine_entry machine;
        struct gpu_frame_entry gpu_frame;
        struct gpu_usage_entry gpu_usage;
        struct sound_entry sound; /* also ENTRY_XRUN */
    };
};

/* The entry and any list in it last only for the call. Its names and stacks belong to the reader's catalog. */
typedef void entry_callback(void *context, const struct entry *entry);

/* Identifies a thread among those of all recorded processes. */
static inline uint64_t thread_key(uint32_t process, uint32_t serial) {
    return (uint64_t)process << 32 | serial;
}

static inline uint32_t process_of(uint64_t thread) {
    return (uint32_t)(thread >> 32);
}

static inline uint32_t serial_of(uint64_t thread) {
    return (uint32_t)thread;
}
