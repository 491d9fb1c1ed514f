#include "recorder/sources/rings.h"

/* No writer gets this far ahead, so a larger step is damage and not loss. */
enum { MAX_BLOCKS_AHEAD = 1 << 24 };

uint32_t segment_slot_count(const struct segment_view *view) {
    uint32_t count = SHARED_LOAD(view->memory->header.slot_count);
    return count < JD_MAX_SLOTS ? count : JD_MAX_SLOTS;
}

static uint32_t find_block(const struct jd_ring *ring, uint32_t sequence) {
    uint32_t index = SHARED_LOAD(ring->current);
    if (index < JD_RING_MAX_BLOCKS && SHARED_LOAD(ring->blocks[index].sequence) == sequence)
        return index;
    for (index = 0; index < JD_RING_MAX_BLOCKS && SHARED_LOAD(ring->blocks[index].sequence) != sequence;)
        index++;
    return index;
}

/* Orders the copy before the check that follows. A sanitizer cannot follow a fence, and sees only this side anyway. */
static void finish_copy(void) {
#ifndef __SANITIZE_THREAD__
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}

/* Returns false if the block is gone, or makes no sense. */
static bool read_block(const struct segment_view *view, struct piece piece, struct ring_cursor *cursor,
                       struct haul *haul) {
    const struct jd_ring *ring = &view->memory->slots[piece.slot].rings[piece.ring];
    uint32_t index = find_block(ring, cursor->sequence);
    if (index == JD_RING_MAX_BLOCKS || !cursor->sequence)
        return false;
    uint32_t block_size = jd_block_size(piece.ring);
    size_t offset = SHARED_LOAD(ring->blocks[index].offset);
    if (offset < JD_POOL_OFFSET || offset % 8 || offset + block_size > view->size) {
        haul->corrupt++;
        return false;
    }
    const struct jd_block *block = (const struct jd_block *)((const char *)view->memory + offset);
    uint32_t used = SHARED_LOAD(block->used);
    uint32_t bytes = used & 0xFFFF;
    uint32_t first_record = SHARED_LOAD(block->first_record);
    piece.thread = cursor->offset ? 0 : SHARED_LOAD(block->thread);
    bool sane = bytes % 8 == 0 && bytes >= cursor->offset && bytes <= block_size - sizeof *block;
    piece.offset = haul->words.count * sizeof(uint64_t);
    piece.size = sane ? bytes - cursor->offset : 0;
    ARRAY_RESERVE(haul->words, haul->words.count + piece.size / sizeof(uint64_t));
    if (piece.size)
        memcpy(haul->words.items + haul->words.count, block->bytes + cursor->offset, piece.size);
    finish_copy();
    if (SHARED_LOAD(ring->blocks[index].sequence) != cursor->sequence)
        return false;
    haul->corrupt += !sane;
    if (!piece.size)
        return sane;

    piece.lost = cursor->offset ? 0 : first_record - cursor->next_record;
    if (piece.lost > (cursor->missed_blocks + 1) * (block_size / sizeof(struct jd_record))) {
        haul->corrupt++;
        piece.lost = 0;
    }
    cursor->offset = bytes;
    cursor->missed_blocks = 0;
    cursor->next_record = first_record + (used >> 16);
    haul->words.count += piece.size / sizeof(uint64_t);
    ARRAY_PUSH(haul->pieces, piece);
    return true;
}

void read_ring(const struct segment_view *view, uint32_t slot, enum jd_ring_kind kind, struct ring_cursor *cursor,
               struct haul *haul) {
    struct jd_ring *ring = &view->memory->slots[slot].rings[kind];
    uint32_t latest = SHARED_LOAD(ring->sequence);
    if (!latest)
        return;
    uint32_t behind = latest - cursor->sequence;
    if (behind > MAX_BLOCKS_AHEAD) {
        haul->corrupt++;
        *cursor = (struct ring_cursor){latest, 0, cursor->next_record, 0};
    } else if (behind > JD_RING_MAX_BLOCKS) {
        *cursor =
            (struct ring_cursor){latest - JD_RING_MAX_BLOCKS, 0, cursor->next_record, cursor->missed_blocks + behind};
    }
    for (;; cursor->sequence++, cursor->offset = 0) {
        if (!read_block(view, (struct piece){slot, kind, .lost = 0}, cursor, haul))
            cursor->missed_blocks++;
        if (cursor->sequence == latest)
            break;
    }
    if (behind)
        __atomic_store_n(&ring->drained, latest, __ATOMIC_RELEASE);
}

const struct jd_record *next_record(struct haul *haul, const struct piece *piece, size_t *offset) {
    size_t left = piece->size - *offset;
    const struct jd_record *record = (const void *)((const char *)haul->words.items + piece->offset + *offset);
    if (left < sizeof *record || record_size(record) < sizeof *record || record_size(record) > left ||
        record_size(record) % 8) {
        haul->corrupt += left != 0;
        return NULL;
    }
    *offset += record_size(record);
    return record;
}

bool read_site(const struct segment_view *view, uint32_t id, char *name, size_t capacity) {
    if (!id || id % 8 || id > JD_SITE_BYTES - 2 * sizeof(struct jd_site_entry))
        return false;
    const struct jd_site_entry *entry = (const struct jd_site_entry *)(view->memory->sites + id);
    size_t size = SHARED_LOAD(entry->size);
    if (size <= sizeof *entry || size > JD_SITE_BYTES - id)
        return false;
    size_t length = size - sizeof *entry < capacity ? size - sizeof *entry : capacity;
    memcpy(name, entry->text, length);
    name[length - 1] = '\0';
    return true;
}

void read_site_place(const struct segment_view *view, uint32_t id, char *file, size_t capacity, uint32_t *line) {
    const struct jd_site_entry *entry = (const struct jd_site_entry *)(view->memory->sites + id);
    size_t room = JD_SITE_BYTES - id - sizeof *entry;
    size_t start = strnlen(entry->text, room - 1) + 1;
    size_t length = strnlen(entry->text + start, room - start < capacity ? room - start : capacity - 1);
    memcpy(file, entry->text + start, length);
    file[length] = '\0';
    *line = entry->line;
}

bool read_module(const struct segment_view *view, uint32_t index, struct jd_module *module) {
    const struct jd_module *shared = &view->memory->modules[index];
    uint32_t version = SHARED_LOAD(shared->version);
    memcpy(module, shared, sizeof *module);
    finish_copy();
    module->version = version;
    return version && version % 2 == 0 && SHARED_LOAD(shared->version) == version &&
           module->build_id_size <= JD_BUILD_ID_BYTES;
}
