/* The segment: the memory that one process shares with the recorder. 32-bit and 64-bit programs have the same layout.
 *
 *     header | runtimes | modules | sites | thread slots | switches | pool: extension, blocks and tables
 *
 * A segment is a sparse file that only its user can open. The program maps the file, holds a shared flock through the
 * mapping and closes the descriptor, so the lock is released exactly when the process dies or calls exec. Each page
 * is committed before the first write, so a full /dev/shm refuses a page and raises no SIGBUS.
 *
 * Each thread claims a slot, which has one ring of each kind (wire/ring.h). The recorder trusts nothing in a segment:
 * it copies, then validates.
 *
 * Programs that are linked statically keep their release's writer, so a recorder meets older and newer segments.
 * Nothing in struct jd_segment may move. The format grows in three ways, none of which changes JD_WIRE_VERSION:
 *
 *     a record type       goes last in wire/records.h
 *     a ring or a drop    is a last row in JD_RING_TABLE or JD_DROP_TABLE, and is stored in the extension
 *     any other table     lies in the pool, with its offset in an unused word of the extension
 *
 * A reader reads as many rings and drop counters as the segment has. It counts those records and drops that it does
 * not know as a loss.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "wire/ring.h"
#include "wire/runtime.h"
#include "wire/switches.h"

#define JD_SEGMENT_MAGIC 0x5244554Au /* "JUDR" */

enum {
    JD_WIRE_VERSION = 2,
    JD_MAX_MODULES = 1024,
    JD_SITE_BYTES = 512 << 10,
    JD_MAX_SLOTS = 512,
    JD_SEGMENT_BYTES = 32 << 20,
    JD_SEGMENT_MIN_BYTES = 2 << 20, /* under a limit on address space or file size */
    JD_CHUNK_BYTES = 64 << 10,
    JD_SHARED_MEMORY_SHARE = 8, /* judder takes about one part in so many of the free shared memory */
    JD_THREAD_NAME_BYTES = 16,
    JD_BUILD_ID_BYTES = 32,
    JD_BASE_RINGS = 4, /* so many lie in each slot, and the rest in the extension */
    JD_MAX_RINGS = 10,
    JD_BASE_DROPS = 6, /* so many lie in the header, and the rest in the extension */
    JD_MAX_DROPS = 64,
};

struct jd_slot {
    uint32_t thread; /* the owner's serial number, unique in the process; 0 when free */
    uint32_t tid;
    uint64_t handle;         /* the owner's pthread_t */
    uint64_t stack_top;      /* 0 if not known */
    uint64_t wait_object;    /* of the wrapped call that the owner is in now */
    uint64_t shadow_stack;   /* the address of the owner's innermost jd_shadow_stack, or 0 */
    uint32_t wait_kind;      /* an enum jd_wait */
    uint32_t outer_kind;     /* the driver's call that encloses the wait, if any */
    uint32_t overhead_ticks; /* that the slot's threads took to write records; it wraps */
    uint16_t idle;           /* the owner is in its event loop, waiting for input */
    uint16_t open_cycle;     /* the jd_cycle_tag of the cycle that the owner is in now, or 0 */
    char name[JD_THREAD_NAME_BYTES];
    struct jd_ring rings[JD_BASE_RINGS];
};

/* A loaded binary. The entry stays after an unload until its place is needed, since earlier stacks refer to it. */
struct jd_module {
    uint32_t version; /* odd while the entry changes; 0 if it was never used */
    uint32_t path;    /* a site */
    uint64_t start, end, bias;
    uint64_t load_ticks, unload_ticks; /* the latter is 0 while it is loaded */
    uint32_t build_id_size;
    uint32_t unused;
    uint8_t build_id[JD_BUILD_ID_BYTES];
};

/* A site is an interned name, with a file and a line if the name has a place in the source. The text is a copy, so it
 * outlives its library. A site's id is its offset among the sites, and 0 means none. */
struct jd_site_entry {
    uint32_t size; /* of the whole entry; stored last */
    uint32_t line;
    char text[]; /* the name and then the file, each with a NUL */
};

enum jd_clock { JD_CLOCK_MONOTONIC, JD_CLOCK_CYCLES };

enum jd_segment_flag {
    JD_HAS_AGENT = 1,
    JD_SANDBOXED = 2, /* the program's seccomp filter or syscall user dispatch forbids a call that the writer needs */
    /* 4 is retired. */
    JD_IN_SESSION = 8, /* the program was started under a recorder */
    JD_HAS_EXTENSION = 16,
    JD_EXITED = 32,     /* the program called exit, or returned from main */
    JD_RINGS_BELL = 64, /* see wire/bell.h */
};

/* What the writer had to drop. The columns are the identifier, the loss in model/losses.h, and what is counted. */
// clang-format off
#define JD_DROP_TABLE(ROW)                                                                        \
    ROW(NO_SLOT,     THREADS,     "threads")                                                      \
    ROW(NO_ROOM,     NO_ROOM,     "records")                                                      \
    ROW(INTERRUPTED, INTERRUPTED, "records from a signal handler that interrupted an append")     \
    ROW(SITES,       NAMES,       "names")                                                        \
    ROW(HOOKS,       HOOKS,       "functions or libraries that could not be hooked")              \
    ROW(TIMERS,      TIMERS,      "threads with no sampling timer")                               \
    ROW(MODULES,     MODULES,     "libraries that found no room in the table of modules")
// clang-format on

#define JD_DROP_IDENTIFIER(id, ...) JD_DROP_##id,
enum jd_drop { JD_DROP_TABLE(JD_DROP_IDENTIFIER) JD_DROPS };

/* What a recorder writes for the program. */
struct jd_control {
    uint32_t attachments;  /* how many recorders have attached; the program then resends its sticky records */
    uint32_t recorder_pid; /* of the recorder that has attached, or 0 */
    uint32_t answered;     /* the ticket of the last request; stored after the answer */
    uint32_t challenge;    /* a random number, by which the recorder tells which process has the segment */
    uint64_t answer[30];   /* a struct jd_totals, from its first count on */
};

struct jd_header {
    uint32_t magic; /* stored last */
    uint32_t version;
    uint32_t size;
    uint32_t machine_32bit; /* EM_386 or EM_ARM in a 32-bit program, else 0 */
    uint32_t pid;
    uint32_t clock; /* an enum jd_clock: what ticks are */
    uint32_t flags;
    uint32_t slot_count; /* how many slots were ever claimed */
    uint64_t address;    /* where the program has the segment */
    uint64_t start_ticks;
    uint32_t module_count;
    uint32_t module_changes;
    uint32_t drops[JD_BASE_DROPS];
    char name[JD_THREAD_NAME_BYTES];
    struct jd_control control;
    uint32_t stat_table;  /* the offset of the statistics, or 0 */
    uint32_t call_tables; /* the offset of the newest call table, or 0 */
    uint32_t calls_lost;  /* whether any call found no room */
    uint32_t awaited;     /* bits of wire/bell.h, which the recorder sets and the program clears */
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

/* The first thing in the pool, if the header has JD_HAS_EXTENSION. Release 0.1 has none, and only the base tables. */
struct jd_extension {
    uint32_t ring_count, drop_count; /* with the base ones */
    uint32_t block_bytes[JD_MAX_RINGS - JD_BASE_RINGS];
    uint32_t drops[JD_MAX_DROPS - JD_BASE_DROPS];
    uint32_t pool_used, sites_used; /* roughly, so that the recorder can commit the pages that come next */
    uint32_t committed_chunks[JD_SEGMENT_BYTES / JD_CHUNK_BYTES / 32]; /* by the recorder; a bit for each chunk */
    uint32_t is_over_share;   /* set by the recorder while the session takes too much of shared memory */
    uint32_t windows_threads; /* the offset of a table of jd_windows_thread, or 0 */
    uint32_t present_time, present_signature; /* of the latest present; see wire/bell.h */
    uint32_t unused[8];
    struct jd_ring rings[][JD_MAX_SLOTS]; /* by kind and slot; committed along with the slot */
};

static inline struct jd_extension *jd_extension_of(struct jd_segment *segment) {
    return (struct jd_extension *)((char *)segment + JD_POOL_OFFSET);
}

static inline struct jd_ring *jd_ring_of(struct jd_segment *segment, size_t slot, uint32_t kind) {
    return kind < JD_BASE_RINGS ? &segment->slots[slot].rings[kind]
                                : &jd_extension_of(segment)->rings[kind - JD_BASE_RINGS][slot];
}

static inline uint32_t *jd_drop_counter(struct jd_segment *segment, uint32_t drop) {
    return drop < JD_BASE_DROPS ? &segment->header.drops[drop] : &jd_extension_of(segment)->drops[drop - JD_BASE_DROPS];
}

#define JD_EXTENSION_END(ring_count) \
    (JD_POOL_OFFSET + sizeof(struct jd_extension) + ((ring_count)-JD_BASE_RINGS) * sizeof(struct jd_ring[JD_MAX_SLOTS]))

_Static_assert((int)JD_RINGS <= JD_MAX_RINGS && (int)JD_DROPS <= JD_MAX_DROPS &&
                   JD_EXTENSION_END(JD_MAX_RINGS) <= JD_SEGMENT_MIN_BYTES,
               "the extension must fit in every segment");
_Static_assert(sizeof(struct jd_header) == 368 && offsetof(struct jd_segment, modules) == 944 &&
                   offsetof(struct jd_segment, slots) == 615344 && offsetof(struct jd_segment, switches) == 1078192 &&
                   JD_POOL_OFFSET == 1245184 && sizeof(struct jd_extension) == 384,
               "the layout must stay as it was released, with every compiler");
