/* The ring protocol.
 *
 * Goal: a thread hands records to the recorder with no lock and no waiting, in bounded memory. When the recorder falls
 * behind, the oldest records are lost, and their number is known exactly.
 *
 * Method: a single-writer overwrite ring, in which each block is guarded like a seqlock. The reader copies a block and
 * then checks that the block was not reused meanwhile. (A queue that refuses records when full would lose the newest,
 * which are those that explain a stall or a crash.)
 *
 *     record    the unit of writing (wire/records.h); a ring numbers its records from 0
 *     block     a buffer of whole records, taken from the segment's pool; it stays with the slot for its next thread
 *     sequence  a block's number in the order of writing, from 1; it is 0 while the block is being reset
 *     ring      the blocks of one thread for one kind of record, so that a flood of one kind cannot push out another
 *
 *     append    write the record, then release-store the block's `used`
 *     advance   choose the oldest block if it has been read, else a new block if the ring may grow, else the oldest
 *               all the same; zero its sequence, fence, reset the block, and release-store the next sequence
 *     read      acquire the sequence and `used`, copy, fence, and discard the copy if the sequence has changed
 *
 * For example, a ring has three blocks of 100 records, and the reader has stopped after record 39:
 *
 *     before    [sequence 1: 0..99   ] [sequence 2: 100..199] [sequence 3: 200..299]
 *     advance   [sequence 0          ] [sequence 2: 100..199] [sequence 3: 200..299]
 *     append    [sequence 4: 300     ] [sequence 2: 100..199] [sequence 3: 200..299]
 *
 * The reader no longer finds sequence 1 and goes on to sequence 2. It expects record 40 and meets record 100, so 60
 * records were lost. The reader writes nothing but `drained`. Only 32-bit atomics are used.
 */
#pragma once

#include <stdint.h>

enum { JD_RING_MAX_BLOCKS = 24, JD_MAX_BLOCK_BYTES = 48 << 10 };

/* New rows go last. The columns are: the identifier, the loss in model/losses.h that counts overwritten records, the
 * size of a block with its header, and the most blocks. A thread can use just under 1 MiB in all,
 * and 768 KiB more if it compiles JIT code. */
// clang-format off
#define JD_RING_TABLE(ROW)                                                \
    ROW(FRAMES,  PRESENTS,        8 << 10,            19)                 \
    /* Waits, releases, usage and the lives of threads. */                \
    ROW(WAITS,   WAITS,           8 << 10,            JD_RING_MAX_BLOCKS) \
    ROW(STACKS,  STACKS,          JD_MAX_BLOCK_BYTES, 6)                  \
    /* Zones and traces, which the public headers append inline. */       \
    ROW(PROGRAM, PROGRAM_RECORDS, 16 << 10,           JD_RING_MAX_BLOCKS) \
    ROW(JIT_CODE, JIT_CODE,       32 << 10,           JD_RING_MAX_BLOCKS)
// clang-format on

#define JD_RING_IDENTIFIER(id, ...) JD_RING_##id,
enum jd_ring_kind { JD_RING_TABLE(JD_RING_IDENTIFIER) JD_RINGS };

#define JD_RING_BLOCK_BYTES(id, loss, block_bytes, blocks) block_bytes,
static inline uint32_t jd_block_size(enum jd_ring_kind ring) {
    static const uint32_t SIZES[] = {JD_RING_TABLE(JD_RING_BLOCK_BYTES)};
    return SIZES[ring];
}

#define JD_RING_BLOCKS(id, loss, block_bytes, blocks) blocks,
static inline uint32_t jd_ring_blocks(enum jd_ring_kind ring) {
    static const uint32_t COUNTS[] = {JD_RING_TABLE(JD_RING_BLOCKS)};
    return COUNTS[ring];
}

struct jd_block {
    uint32_t used;         /* bytes in the low half, records in the high half */
    uint32_t first_record; /* the number of the block's first record */
    uint32_t thread;       /* the serial number of the thread that wrote that record; a JD_RECORD_OWNER changes it */
    uint32_t unused;
    unsigned char bytes[];
};

struct jd_ring {
    uint32_t block_count;
    uint32_t current;  /* the index of the block being written */
    uint32_t sequence; /* that block's; 0 before the first */
    uint32_t drained;  /* the reader has finished with the blocks whose sequence is below this */
    struct {
        uint32_t offset; /* in the segment */
        uint32_t sequence;
    } blocks[JD_RING_MAX_BLOCKS];
};
