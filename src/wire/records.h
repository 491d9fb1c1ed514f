/* The records that a program writes into its rings. A record's size is a multiple of 8.
 *
 * New types go last, and a reader skips and counts types that it does not know. A structure may gain fields at its end,
 * unless it ends in an array: a reader ignores extra bytes, and must still accept the shorter record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/segment.h"
#include "wire/waits.h"

/* Each line gives the ring, the structure and what `word` holds. */
enum jd_record_type {
    JD_RECORD_ZONE_BEGIN = 1, /* program  jd_record          the site */
    JD_RECORD_ZONE_END,       /* program  jd_record          the site */
    JD_RECORD_OWNER,          /* any      jd_record          the serial number of the thread that writes from here on */
    JD_RECORD_PRESENT,        /* frames   jd_record_present  an enum jd_frame_flag */
    JD_RECORD_STREAM_END,     /* waits    jd_record_object   the source; the object is the stream's key */
    JD_RECORD_THREAD,         /* waits    jd_record_thread   the serial number of the thread that began or was named */
    JD_RECORD_THREAD_END,     /* waits    jd_record */
    JD_RECORD_WAIT,           /* waits    jd_record_wait     an enum jd_wait, and flags */
    JD_RECORD_RELEASE,        /* waits    jd_record_release  an enum jd_release_flag */
    JD_RECORD_USAGE,          /* waits    jd_record_usage */
    JD_RECORD_STACK,          /* stacks   jd_record_stack    the enum jd_wait that just ended; none in a CPU sample */
    JD_RECORD_OP,             /* waits    jd_record_object   the name's site; the object is a count of bytes */
    JD_RECORD_EXEC,           /* waits    jd_record_text     an enum jd_exec; the text is the program's path */
    /* The rest are each a jd_record_object in the waits ring. Each line gives `word`, and then `object`. */
    JD_RECORD_OP_WITHDRAWN, /* the name's site */
    JD_RECORD_PAUSE_BEGIN,  /* the name's site; the generation */
    JD_RECORD_PAUSE_END,    /* the serial number of the thread that asked for the pause, or 0; a generation, or 0 */
    JD_RECORD_REFRESH,      /* a stream's key; the rate, in steps */
    JD_RECORD_MOTION,       /* a stream's key; whether it moves */
    JD_RECORD_FACT,         /* the key's site; the value's */
    JD_RECORD_REQUEST,      /* a stream's key; the ticket that the answer must have */
    JD_RECORD_FIBER_NAME,   /* the handle; the priority in the high half, then the roles, then the name's site */
    JD_RECORD_FIBER_END,    /* the handle */
    JD_RECORD_FIBER_STATE,  /* the handle; an enum jd_built_in_state, or the flags below and the name's site */
    JD_RECORD_FIBER_WAKE,   /* the handle; the waker's */
    JD_RECORD_SUM,          /* a statistic's number and generation; its cells' sum before a present */
    JD_RECORD_PROFILE,      /* whether the profile starts, or stops */
    /* In the program ring: a jd_record whose word is the site, and then the words of wire/trace/pack.h. */
    JD_RECORD_TRACE,
    /* Each a jd_record_object in the waits ring. */
    JD_RECORD_PROFILE_RESET,
    JD_RECORD_PROFILE_REQUEST, /* a ticket; the room for a jd_results in the high half, and then its offset */
    JD_RECORD_SUSPENSION,      /* the thread that suspended this one by a signal; when it did, in ticks */
    /* In the stacks ring: a jd_record_windows_stack, with the word of a JD_RECORD_STACK. */
    JD_RECORD_WINDOWS_STACK,
    JD_RECORD_WINE,     /* a jd_record_text in the waits ring: an enum jd_wine_role, and the name of the program */
    JD_RECORD_JIT_CODE, /* in the ring of that name: a jd_record_jit_code, of wire/jit.h */
    JD_RECORD_CYCLE,    /* in the frames ring: a jd_record_cycle, with an enum jd_cycle_flag */
    JD_RECORD_GPU_WORK, /* these three are in wire/gpu.h */
    JD_RECORD_GPU_CLOCK,
    JD_RECORD_GPU_PROGRESS,
    JD_RECORD_MARK,   /* a jd_record_object in the waits ring: the note's site, or 0 */
    JD_RECORD_SOUND,  /* in the frames ring: a jd_record_sound, with an enum jd_sound_event */
    JD_RECORD_WINDOW, /* see wire/pictures.h */
    JD_RECORD_PICTURE,
    JD_RECORD_TYPES,
};

enum { JD_FIBER_SITE_BITS = 24, JD_STATE_OWN = 1 << 30, JD_STATE_OWN_WAIT = 1 << 29 };

struct jd_record {
    uint32_t type_and_size; /* the size is the high half */
    uint32_t word;
    uint64_t ticks; /* when it happened or ended */
};

struct jd_record_object {
    struct jd_record head;
    uint64_t object;
};

struct jd_record_text {
    struct jd_record head;
    char text[];
};

/* What becomes of a program that is started. */
enum jd_exec {
    JD_EXEC_FOLLOWED, /* as far as the agent knows; the recorder examines the file */
    JD_EXEC_AGENT_UNREADABLE,
    JD_EXEC_EXAMINED, /* by the agent, which found no obstacle; never written */
    JD_EXEC_STATIC,
    JD_EXEC_OTHER_LIBC,      /* its C library cannot load the agent */
    JD_EXEC_SESSION_HIDDEN,  /* it will not see the session's folder */
    JD_EXEC_SANDBOX_REFUSED, /* it runs under bubblewrap, and the user has refused judder's mounts */
    JD_EXEC_SANDBOX_CLOSED,  /* or they could not be added */
    JD_EXEC_PORTAL,          /* it has a service outside the run start another program */
    JD_EXEC_OUTCOMES,
};

enum jd_release_flag {
    JD_RELEASE_UNLOCKS = 1,   /* the object may be a lock, whatever kind of wait it ends */
    JD_RELEASE_BY_SERVER = 2, /* wineserver only passed the signal on */
};

/* Most releases are a jd_record_object, and end before the last field. */
struct jd_record_release {
    struct jd_record head;
    uint64_t object;
    uint64_t served_object; /* the pipe of the request that the server was serving, or 0 */
};

enum jd_wine_role { JD_WINE_PROGRAM, JD_WINE_SERVER, JD_WINE_SERVICE };

/* Where a present came from. With a key, such as the window, it identifies the stream. Recordings store these numbers.
 */
enum jd_source {
    JD_SOURCE_API,
    JD_SOURCE_SDL,
    JD_SOURCE_GLX,
    JD_SOURCE_EGL,
    JD_SOURCE_VULKAN,
    JD_SOURCE_X11,
    JD_SOURCE_WAYLAND,
    JD_SOURCE_SYMBOL,
    /* These give cycles, not presents. */
    JD_SOURCE_CYCLE, /* jd_deadline_begin */
    JD_SOURCE_TIMER,
    JD_SOURCE_JACK,
    JD_SOURCE_PIPEWIRE,
    JD_SOURCE_PULSE,
    JD_SOURCE_ALSA,
    JD_SOURCE_SDL_AUDIO,
    JD_SOURCE_DRM, /* page flips, which are presents */
    JD_SOURCES,
};

enum jd_stream_kind { JD_STREAM_PICTURE, JD_STREAM_SOUND, JD_STREAM_TIMER, JD_STREAM_OWN };

static inline enum jd_stream_kind jd_stream_kind_of(uint32_t source) {
    if (source >= JD_SOURCE_JACK && source <= JD_SOURCE_SDL_AUDIO)
        return JD_STREAM_SOUND;
    return source == JD_SOURCE_TIMER ? JD_STREAM_TIMER : source == JD_SOURCE_CYCLE ? JD_STREAM_OWN : JD_STREAM_PICTURE;
}

/* Whether a server calls the program once a cycle, as one client in its graph. */
static inline bool jd_source_has_graph(uint32_t source) {
    return source == JD_SOURCE_JACK || source == JD_SOURCE_PIPEWIRE;
}

/* Recordings store the first three. */
enum jd_cycle_flag {
    JD_CYCLE_MISSED = 1,  /* the API says that its buffer ran dry, so it is late whatever its slack */
    JD_CYCLE_RESUMED = 2, /* it follows a pause or fills a buffer, so it is counted but not judged */
    JD_CYCLE_HAS_DUE_TIME = 4,
    JD_CYCLE_STORED_FLAGS = 7,
    /* For timer loops. */
    JD_CYCLE_TENTATIVE = 8, /* it counts only if the grid holds until a cycle comes without this flag */
    JD_CYCLE_UNLIKELY = 16, /* tentative, and nothing speaks for a grid yet */
    JD_CYCLE_NEW_GRID = 32, /* it was not due on the grid of the cycles before it */
    JD_CYCLE_PICKED = 64,   /* the user asked for this thread */
};

/* Tells one thread's streams of cycles apart, and is never 0. */
static inline uint16_t jd_cycle_tag(uint32_t source, uint64_t key) {
    return (uint16_t)((((uint32_t)key * 31 + source) * 0x9E3779B1u) >> 16 | 1);
}

/* Its head has the time of its end. The program measures the two spans, since the recorder's clock is not exact. */
struct jd_record_cycle {
    struct jd_record head;
    uint64_t key;
    uint64_t start_ticks;
    int64_t wake_ns;    /* from when it was due to its start */
    int64_t allowed_ns; /* from its start to its deadline */
    uint32_t period_ns;
    uint32_t source;
};

enum jd_sound_event { JD_SOUND_XRUN, JD_SOUND_STATE };

/* Of the thread that runs a sound's cycles. Recordings store these numbers. */
enum jd_scheduling { JD_SCHEDULING_UNKNOWN, JD_SCHEDULING_ORDINARY, JD_SCHEDULING_REAL_TIME };

struct jd_record_sound {
    struct jd_record head;
    uint64_t key;
    int64_t ago_ns; /* how long before the record an xrun was */
    uint32_t source;
    uint32_t quantum, rate, scheduling; /* of a state */
};

/* The sleeps of the presenting thread's main loop since the present before. Each number stops at 255. */
struct jd_loop_sleeps {
    uint8_t count;
    uint8_t longest_ms;      /* rounded down, as is the next */
    uint8_t longest_work_ms; /* the longest time outside those sleeps */
    uint8_t unused;
};

struct jd_record_present {
    struct jd_record head;
    uint64_t key;
    uint32_t source;
    uint32_t hold;
    uint64_t blit_ns, wait_ns;
    uint64_t idle_ns;         /* spent in its event loop, waiting for input, since the present before */
    uint64_t time_ns, due_ns; /* as the program gave them, or 0 */
    uint32_t fiber;           /* the handle of the fiber that presented, or 0 */
    struct jd_loop_sleeps loop_sleeps;
};

enum { JD_REFRESH_STEPS_PER_HZ = 10000 };

struct jd_record_thread {
    struct jd_record head;
    uint64_t routine; /* where it started; 0 if not known, or in a change of name */
    uint32_t tid;
    uint32_t unused;
    char name[JD_THREAD_NAME_BYTES]; /* a longer name, of up to JD_LONG_NAME_BYTES, makes the record longer */
};

enum { JD_LONG_NAME_BYTES = 64 };

enum jd_wait_flag {
    JD_WAIT_KIND_MASK = 0xFF,
    JD_WAIT_TIMED_OUT = 1 << 8,
    JD_WAIT_ASKED = 1 << 9,      /* `value` is the length that it asked for, in ns */
    JD_WAIT_OVERSLEPT = 1 << 10, /* `value` is how far it ended past its deadline, in ns */
    JD_WAIT_RELOCKED = 1 << 11,  /* `value` is a mutex that it took again at the end */
    JD_WAIT_FOR_PID = 1 << 12,   /* `value` is the process that it waited for */
    JD_WAIT_ON_SOCKET = 1 << 13, /* `text` is the peer's struct sockaddr */
    JD_WAIT_SUSPENDED = 1 << 14, /* a collector stopped the thread inside the call */
};

/* An object with this bit is a pipe or socket, and means the same in every process. Others are addresses. */
#define JD_OBJECT_SHARED (UINT64_C(1) << 63)

struct jd_record_wait {
    struct jd_record head;
    uint64_t start_ticks;
    uint64_t object; /* what a release must name to end it; 0 if none can */
    uint64_t value;  /* as a flag says; for a Windows object, a second object, whose releases are only hints */
    char text[];     /* optional: the file, peer or command */
};

/* A thread's use of resources between two readings of the kernel's counters. */
struct jd_record_usage {
    struct jd_record head;
    uint64_t start_ticks;
    uint64_t cpu_ns;
    uint32_t minor_faults, major_faults;
    uint32_t blocks, preemptions; /* voluntary and involuntary context switches */
};

enum { JD_STACK_REGISTERS = 32, JD_STACK_MAX_BYTES = 40 << 10 };

struct jd_record_stack {
    struct jd_record head;
    uint64_t cpu_ns; /* in a CPU sample, the thread's CPU time since the previous sample */
    uint64_t pc;
    uint64_t registers[JD_STACK_REGISTERS]; /* by DWARF number; on 32-bit x86, that of the 64-bit form */
    uint32_t known;                         /* a bit for each register */
    uint32_t size;                          /* of the copy; a jd_runtime_frames may follow it */
    uint64_t address;                       /* of the copy */
    unsigned char bytes[];
};

struct jd_record_windows_stack {
    struct jd_record head;
    uint64_t cpu_ns;
    uint64_t parts[]; /* see wire/windows.h */
};
