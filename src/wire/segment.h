/* The shared memory of one process. The layout is the same for 32-bit and 64-bit programs.
 *
 * A segment is a sparse file that only its user can open:
 *
 *     header | runtimes | modules | sites | thread slots | switches | pool of blocks
 *
 * The program maps it, holds a shared flock through the mapping and closes it, so the lock goes exactly when the
 * process does, by exec or by any kind of death. It commits each page before the first write, so a full /dev/shm
 * refuses a page and raises no SIGBUS.
 *
 * A thread claims a slot, which has one ring, or ring, for each kind of record, so that a flood of one kind cannot push
 * out another. A ring has one writer, which never waits and overwrites what nobody read. It is a list of blocks from
 * the pool, which stay with the slot for its next thread. A block in use has a sequence number, which counts up from 1:
 *
 *     append   write the record, then release-store `used`; no record spans two blocks
 *     advance  take the oldest block if the reader is past it, else a new one while the ring may grow, else the oldest
 *              all the same; zero its sequence number, fence, reset it, publish the number
 *     read     acquire the sequence number and `used`, copy, fence, and check the sequence number again
 *
 * A gap in record numbers is a counted loss. The reader writes nothing but `drained` and `control`,
 * and trusts nothing: it copies, then validates. Only 32-bit atomics are used.
 */
#pragma once

#include <stdint.h>

#include "wire/runtime.h"
#include "wire/switches.h"

#define JD_SEGMENT_MAGIC 0x5244554Au /* "JUDR" */

enum {
    JD_WIRE_VERSION = 2,
    JD_MAX_MODULES = 1024,
    JD_SITE_BYTES = 512 << 10,
    JD_MAX_SLOTS = 512,
    JD_RING_MAX_BLOCKS = 24,
    JD_SEGMENT_BYTES = 32 << 20,
    JD_SEGMENT_MIN_BYTES = 2 << 20, /* under a limit on address space or file size */
    JD_THREAD_NAME_BYTES = 16,
    JD_BUILD_ID_BYTES = 32,
};

enum jd_ring_kind {
    JD_RING_FRAMES,
    JD_RING_WAITS, /* waits, releases, usage and the lives of threads */
    JD_RING_STACKS,
    JD_RING_PROGRAM, /* what the program says through the C API */
    JD_RINGS,
};

enum { JD_MAX_BLOCK_BYTES = 48 << 10 };

/* A block's size, its header included. With jd_ring_blocks, a thread can use just under 1 MiB. */
static inline uint32_t jd_block_size(enum jd_ring_kind ring) {
    return ring == JD_RING_STACKS ? JD_MAX_BLOCK_BYTES : ring == JD_RING_PROGRAM ? 16 << 10 : 8 << 10;
}

static inline uint32_t jd_ring_blocks(enum jd_ring_kind ring) {
    return ring == JD_RING_STACKS ? 6 : ring == JD_RING_FRAMES ? 19 : JD_RING_MAX_BLOCKS;
}

struct jd_block {
    uint32_t used;         /* bytes in the low half, records in the high half */
    uint32_t first_record; /* how many the ring had before this block */
    uint32_t thread;       /* the owner's serial number; a JD_RECORD_OWNER changes it */
    uint32_t unused;
    unsigned char bytes[];
};

struct jd_ring {
    uint32_t block_count;
    uint32_t current;  /* the index of the block being written */
    uint32_t sequence; /* that block's number; 0 before the first */
    uint32_t drained;  /* the reader has finished with the blocks numbered below this */
    struct {
        uint32_t offset; /* in the segment */
        uint32_t sequence;
    } blocks[JD_RING_MAX_BLOCKS];
};

struct jd_slot {
    uint32_t thread; /* the owner's serial number, unique in the process; 0 when free */
    uint32_t tid;
    uint64_t handle;       /* its pthread_t */
    uint64_t stack_top;    /* 0 if not known */
    uint64_t wait_object;  /* of the wrapped call that it is in now */
    uint64_t shadow_stack; /* the address of its innermost jd_shadow_stack, or 0 */
    uint32_t wait_kind;    /* an enum jd_wait */
    uint32_t outer_kind;   /* the driver's call that this one is inside, if any */
    uint32_t spent;        /* ticks that its threads took to write records; it wraps */
    uint32_t idle;         /* it is in its event loop, waiting for input */
    char name[JD_THREAD_NAME_BYTES];
    struct jd_ring rings[JD_RINGS];
};

/* An entry stays after an unload until it is needed again, since stacks that were copied earlier refer to it. */
struct jd_module {
    uint32_t version; /* odd while the entry changes; 0 if it was never used */
    uint32_t path;    /* a site */
    uint64_t start, end, bias;
    uint64_t load_ticks, unload_ticks; /* the latter is 0 while it is loaded */
    uint32_t build_id_size;
    uint32_t unused;
    uint8_t build_id[JD_BUILD_ID_BYTES];
};

/* A string or a place in the source, by value, so that it outlives its library. Its id is its offset among the sites.
 */
struct jd_site_entry {
    uint32_t size; /* of the whole entry; stored last */
    uint32_t line;
    char text[]; /* the name and then the file, each with a NUL */
};

enum jd_clock { JD_CLOCK_MONOTONIC, JD_CLOCK_CYCLES };

enum jd_segment_flag {
    JD_HAS_AGENT = 1,
    JD_SANDBOXED = 2,     /* the program installed a seccomp filter, so the writer makes no more system calls */
    JD_PYTHON_UNSEEN = 4, /* it has CPython in it, and there is no module that fits that */
    JD_IN_SESSION = 8,    /* it was started under a recorder */
};

/* What the writer had to leave out. */
enum jd_drop {
    JD_DROP_NO_SLOT,     /* threads */
    JD_DROP_NO_ROOM,     /* records */
    JD_DROP_INTERRUPTED, /* records from a signal handler that interrupted an append */
    JD_DROP_SITES,       /* names */
    JD_DROP_HOOKS,       /* functions or libraries that could not be hooked or listed */
    JD_DROP_TIMERS,      /* threads with no sampling timer */
    JD_DROPS,
};

/* What a recorder writes for the program. */
struct jd_control {
    uint32_t attachments;  /* how many recorders have attached; the program then repeats what it has stated */
    uint32_t recorder_pid; /* of one that has attached, or 0 */
    uint32_t answered;     /* the ticket of the last request; stored after the answer */
    uint32_t unused;
    uint64_t answer[30]; /* a struct jd_totals, from its first count on */
};

struct jd_header {
    uint32_t magic; /* stored last */
    uint32_t version;
    uint32_t size;
    uint32_t narrow_machine; /* EM_386 or EM_ARM in a 32-bit program, else 0 */
    uint32_t pid;
    uint32_t clock; /* an enum jd_clock: what ticks are */
    uint32_t flags;
    uint32_t slot_count; /* how many were ever claimed */
    uint64_t address;    /* where the program has the segment */
    uint64_t start_ticks;
    uint32_t module_count;
    uint32_t module_changes;
    uint32_t drops[JD_DROPS];
    char name[JD_THREAD_NAME_BYTES];
    struct jd_control control;
    uint32_t stat_table;  /* the offset of the statistics, or 0 */
    uint32_t call_tables; /* the offset of the newest, or 0 */
    uint32_t calls_lost;  /* whether any call found no room */
    uint32_t unused;
};

struct jd_segment {
    struct jd_header header;
    struct jd_runtimes runtimes;
    struct jd_module modules[JD_MAX_MODULES];
    unsigned char sites[JD_SITE_BYTES];
    struct jd_slot slots[JD_MAX_SLOTS];
    struct jd_switches switches;
};

enum { JD_POOL_OFFSET = (sizeof(struct jd_segment) + 0xFFFF) & ~0xFFFFu };

_Static_assert(sizeof(struct jd_header) == 368 && sizeof(struct jd_module) == 88 && sizeof(struct jd_slot) == 904,
               "the layout must not depend on the compiler");
