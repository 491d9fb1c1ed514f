/* The goal is to read a ring with no lock, while its writer may overwrite any block. The method is a seqlock: copy a
 * block, then check that its sequence number has not changed. Record numbers tell how many records were overwritten.
 *
 *     cursor: block 4, next record 90
 *     ring:   [ 6: records 130.. ] [ 7: records 170.. ] [ 8: being written ]      40 records were lost
 */
#include "recorder/sources/rings/ring.h"

/* No writer gets this far ahead, so a larger step is damage and not loss. */
enum { MAX_BLOCKS_AHEAD = 1 << 24 };

static uint32_t find_block(const struct jd_ring *ring, uint32_t sequence) {
    uint32_t index = SHARED_LOAD(ring->current);
    if (index < JD_RING_MAX_BLOCKS && SHARED_LOAD(ring->blocks[index].sequence) == sequence)
        return index;
    for (index = 0; index < JD_RING_MAX_BLOCKS && SHARED_LOAD(ring->blocks[index].sequence) != sequence;)
        index++;
    return index;
}

/* Returns false if the block is gone, or makes no sense. */
static bool read_block(const struct segment_view *view, struct copied_block block, struct ring_cursor *cursor,
                       struct drain_buffer *buffer) {
    const struct jd_ring *ring = jd_ring_of(view->memory, block.slot, block.ring);
    uint32_t index = find_block(ring, cursor->sequence);
    if (index == JD_RING_MAX_BLOCKS || !cursor->sequence)
        return false;
    uint32_t block_size = segment_block_size(view, block.ring);
    size_t offset = SHARED_LOAD(ring->blocks[index].offset);
    if (!block_size || offset < JD_POOL_OFFSET || offset % 8 || offset + block_size > view->size) {
        buffer->corrupt++;
        return false;
    }
    const struct jd_block *shared = (const struct jd_block *)((const char *)view->memory + offset);
    uint32_t used = SHARED_LOAD(shared->used);
    uint32_t bytes = used & 0xFFFF;
    uint32_t first_record = SHARED_LOAD(shared->first_record);
    block.thread = cursor->offset ? 0 : SHARED_LOAD(shared->thread);
    bool sane = bytes % 8 == 0 && bytes >= cursor->offset && bytes <= block_size - sizeof *shared;
    block.offset = buffer->words.count * sizeof(uint64_t);
    block.size = sane ? bytes - cursor->offset : 0;
    ARRAY_RESERVE(buffer->words, buffer->words.count + block.size / sizeof(uint64_t));
    if (block.size)
        memcpy(buffer->words.items + buffer->words.count, shared->bytes + cursor->offset, block.size);
    finish_shared_copy();
    if (SHARED_LOAD(ring->blocks[index].sequence) != cursor->sequence)
        return false;
    buffer->corrupt += !sane;
    if (!block.size)
        return sane;

    block.lost = cursor->offset ? 0 : first_record - cursor->next_record;
    if (block.lost > (cursor->missed_blocks + 1) * (block_size / sizeof(struct jd_record))) {
        buffer->corrupt++;
        block.lost = 0;
    }
    cursor->offset = bytes;
    cursor->missed_blocks = 0;
    cursor->next_record = first_record + (used >> 16);
    buffer->words.count += block.size / sizeof(uint64_t);
    ARRAY_PUSH(buffer->blocks, block);
    return true;
}

void read_ring(const struct segment_view *view, uint32_t slot, uint32_t kind, struct ring_cursor *cursor,
               struct drain_buffer *buffer) {
    struct jd_ring *ring = jd_ring_of(view->memory, slot, kind);
    uint32_t latest = SHARED_LOAD(ring->sequence);
    if (!latest)
        return;
    uint32_t behind = latest - cursor->sequence;
    if (behind > MAX_BLOCKS_AHEAD) {
        buffer->corrupt++;
        *cursor = (struct ring_cursor){latest, 0, cursor->next_record, 0};
    } else if (behind > JD_RING_MAX_BLOCKS) {
        *cursor =
            (struct ring_cursor){latest - JD_RING_MAX_BLOCKS, 0, cursor->next_record, cursor->missed_blocks + behind};
    }
    for (;; cursor->sequence++, cursor->offset = 0) {
        if (!read_block(view, (struct copied_block){slot, kind, .lost = 0}, cursor, buffer))
            cursor->missed_blocks++;
        if (cursor->sequence == latest)
            break;
    }
    if (behind)
        __atomic_store_n(&ring->drained, latest, __ATOMIC_RELEASE);
}

const struct jd_record *next_record(struct drain_buffer *buffer, const struct copied_block *block, size_t *offset) {
    size_t left = block->size - *offset;
    const struct jd_record *record = (const void *)((const char *)buffer->words.items + block->offset + *offset);
    if (left < sizeof *record || record_size(record) < sizeof *record || record_size(record) > left ||
        record_size(record) % 8) {
        buffer->corrupt += left != 0;
        return NULL;
    }
    *offset += record_size(record);
    return record;
}
