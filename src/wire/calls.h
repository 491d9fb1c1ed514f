/* Counts of calls, in hash tables that lie in the segment's pool, so that they outlive a crash.
 *
 * A table belongs to one thread at a time, which adds to it with no lock. Nothing is ever moved or cleared: a thread
 * whose table is full takes a larger table, and a function's count is the sum over all of them. The tables are a list
 * that starts at the header's `call_tables`. They use linear probing from a key's home bucket, with no wrap-around.
 */
#pragma once

/* For the hook that is written in assembly. */
#define JD_CALL_ENTRY_BYTES 32
#define JD_CALL_PROBES 16 /* the longest probe; a table has so many entries after its last home bucket */
#define JD_CALL_HASH 0x61C88647
#define JD_CALL_HASH_SHIFT 19

/* The gate is one word that every hook loads first. The last two values are the offset of the count in an entry. */
#define JD_GATE_FORKED 0 /* since the kernel wipes it in a child, however that was made */
#define JD_GATE_CLOSED 1
#define JD_GATE_OUTSIDE 8
#define JD_GATE_INSIDE 16

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

/* The innermost frame of a sample that fell in judder's own counting. */
#define JD_COUNTING_FUNCTION "[counting calls]"

/* A key is an address in the function, or this flag and the site of an interpreter's function. */
#define JD_CALL_SITE (UINT64_C(1) << 63)

/* An unloaded library's keys become this flag, the index of its module and the address's offset from the module's
 * start, so that the next library at that address gets counts of its own. */
#define JD_CALL_UNLOADED (UINT64_C(1) << 62)

enum { JD_CALL_MODULE_SHIFT = 40 };

struct jd_call_entry {
    uint64_t key;     /* 0 when free */
    uint64_t outside; /* calls while no profile ran */
    uint64_t inside;
    uint64_t inside_at_reset;
};

struct jd_call_table {
    uint32_t older; /* the offset of the next table in the list, or 0 */
    uint32_t entry_count;
    uint32_t thread;    /* the serial number of its latest owner; 0 in a table that all threads share */
    uint32_t handovers; /* how often it has gone to another thread */
    uint32_t unused[4];
    struct jd_call_entry entries[];
};

_Static_assert(sizeof(struct jd_call_entry) == JD_CALL_ENTRY_BYTES && sizeof(struct jd_call_table) == 32 &&
                   offsetof(struct jd_call_entry, outside) == JD_GATE_OUTSIDE &&
                   offsetof(struct jd_call_entry, inside) == JD_GATE_INSIDE,
               "the layout must not depend on the compiler");

#endif
