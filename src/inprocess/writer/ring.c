#include "inprocess/writer/ring.h"

#include <string.h>

#include "inprocess/writer/bell.h"

enum { ONE_RECORD = 1 << 16, BYTES_MASK = 0xFFFF, COARSE_SHIFT = 16, ABANDONED_AFTER_MS = 250 };

_Static_assert(sizeof(struct jd_block_) == 16 << 10 && offsetof(struct jd_block_, bytes) == sizeof(struct jd_block) &&
                   sizeof(struct jd_record_) == sizeof(struct jd_record) &&
                   (int)JD_RECORD_ZONE_BEGIN_ == JD_RECORD_ZONE_BEGIN && (int)JD_RECORD_ZONE_END_ == JD_RECORD_ZONE_END,
               "judder.h must agree with the wire");

static struct jd_ring *own_ring(const struct jd_thread *self, enum jd_ring_kind kind) {
    return jd_ring_of(jd_process.segment, (size_t)(self->slot - jd_process.segment->slots), kind);
}

/* Null for an entry that makes no sense: a program that overwrote the segment by mistake must not crash in here. */
static struct jd_block *block_at(const struct jd_ring *ring, enum jd_ring_kind kind, uint32_t index) {
    uint32_t offset = index < JD_RING_MAX_BLOCKS ? ring->blocks[index].offset : 0;
    if (offset < JD_POOL_OFFSET || offset > jd_process.size - jd_block_size(kind) || offset % 8)
        return NULL;
    return (struct jd_block *)((char *)jd_process.segment + offset);
}

/* The last quarter of the pool is for rings with fewer than two blocks, and the last 32nd for frames. */
static uint32_t pool_limit(enum jd_ring_kind kind, uint32_t block_count) {
    uint32_t pool = jd_process.size - JD_POOL_OFFSET;
    return jd_process.size - (kind == JD_RING_FRAMES ? 0 : block_count < 2 ? pool / 32 : pool / 4);
}

/* While the session is over its share of shared memory, only frames and the least that their causes need get room. */
static uint32_t most_blocks(enum jd_ring_kind kind) {
    if (kind == JD_RING_FRAMES || !LOAD(jd_extension_of(jd_process.segment)->is_over_share))
        return jd_ring_blocks(kind);
    return kind == JD_RING_STACKS ? 0 : 2;
}

static bool grow(struct jd_ring *ring, enum jd_ring_kind kind, uint32_t count) {
    uint32_t size = jd_block_size(kind);
    uint32_t offset;
    do {
        offset = ACQUIRE(jd_process.pool_used);
        if (count >= most_blocks(kind) || offset + size > pool_limit(kind, count) ||
            !jd_commit_pages((char *)jd_process.segment + offset, size))
            return false;
    } while (!SWAP_IF(jd_process.pool_used, offset, offset + size));
    STORE(ring->blocks[count].offset, offset);
    RELEASE(ring->block_count, count + 1);
    return true;
}

static uint32_t choose_block(struct jd_ring *ring, enum jd_ring_kind kind) {
    uint32_t count = ring->block_count < JD_RING_MAX_BLOCKS ? ring->block_count : JD_RING_MAX_BLOCKS;
    uint32_t oldest = 0;
    for (uint32_t index = 1; index < count; index++)
        if ((int32_t)(ring->blocks[index].sequence - ring->blocks[oldest].sequence) < 0)
            oldest = index;
    bool was_read = count && (int32_t)(ring->blocks[oldest].sequence - ACQUIRE(ring->drained)) < 0;
    return !was_read && grow(ring, kind, count) ? count : oldest;
}

/* A ring that cannot grow is full sooner. */
static void tell_if_filling(const struct jd_ring *ring, enum jd_ring_kind kind, bool overwrites) {
    uint32_t unread = ring->sequence - LOAD(ring->drained);
    if (overwrites || unread > jd_ring_blocks(kind) / 4 * 3)
        jd_bell_tell(JD_AWAIT_NEWS | JD_AWAIT_URGENT);
    else if (unread >= 2 && unread >= jd_ring_blocks(kind) / 6)
        jd_bell_tell(JD_AWAIT_NEWS);
}

static struct jd_block *advance(struct jd_thread *self, enum jd_ring_kind kind, const struct jd_block *full) {
    struct jd_ring *ring = own_ring(self, kind);
    uint32_t records = full ? full->first_record + (full->used >> 16) : 0;
    uint32_t index = choose_block(ring, kind);
    struct jd_block *block = block_at(ring, kind, index);
    if (!block)
        return NULL;
    uint32_t sequence = ring->sequence + 1 ? ring->sequence + 1 : 1;
    uint32_t reused = ring->blocks[index].sequence;
    STORE(ring->blocks[index].sequence, 0);
    __sync_synchronize();
    STORE(block->used, 0);
    STORE(block->first_record, records);
    STORE(block->thread, self->serial);
    STORE(ring->current, index);
    RELEASE(ring->blocks[index].sequence, sequence);
    RELEASE(ring->sequence, sequence);
    tell_if_filling(ring, kind, reused && (int32_t)(reused - LOAD(ring->drained)) >= 0);
    return block;
}

static bool has_room(uint32_t used, enum jd_ring_kind kind, size_t size) {
    return (used & BYTES_MASK) + size <= jd_block_size(kind) - sizeof(struct jd_block);
}

static void fill_head(struct jd_record *record, enum jd_record_type type, size_t size, uint64_t ticks) {
    record->type_and_size = (uint32_t)type | (uint32_t)size << 16;
    record->word = 0;
    record->ticks = ticks;
}

/* Carries on in the block that the slot's last thread left, so that short threads do not use up a block each. */
static struct jd_block *take_over(struct jd_thread *self, enum jd_ring_kind kind, uint64_t ticks) {
    const struct jd_ring *ring = own_ring(self, kind);
    struct jd_block *block = ring->sequence ? block_at(ring, kind, ring->current) : NULL;
    uint32_t used = block ? block->used : 0;
    if (!block || !has_room(used, kind, sizeof(struct jd_record)))
        return advance(self, kind, block);
    struct jd_record *owner = (struct jd_record *)(block->bytes + (used & BYTES_MASK));
    fill_head(owner, JD_RECORD_OWNER, sizeof *owner, ticks);
    owner->word = self->serial;
    RELEASE(block->used, used + ONE_RECORD + (uint32_t)sizeof *owner);
    return block;
}

static size_t rounded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

/* The value of `busy`: roughly when the record was opened, and never 0. */
static uint32_t coarse_time(uint64_t ticks) {
    return (uint32_t)(ticks >> COARSE_SHIFT) | 1;
}

/* A signal handler that interrupts an append may leave by longjmp, and the record is then never closed. */
static bool is_in_use(const struct jd_ring_writer *writer) {
    return writer->busy &&
           coarse_time(jd_ticks()) - writer->busy < ABANDONED_AFTER_MS * jd_ticks_per_ms() >> COARSE_SHIFT;
}

void *jd_ring_open(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, size_t size,
                   uint64_t ticks) {
    struct jd_ring_writer *writer = &self->rings[ring];
    if (is_in_use(writer) || (ring == JD_RING_PROGRAM && self->borrower && self->borrower->busy)) {
        jd_count_drop(JD_DROP_INTERRUPTED);
        return NULL;
    }
    writer->busy = coarse_time(ticks);
    SIGNAL_FENCE();
    if (ring == JD_RING_PROGRAM)
        jd_ring_recall(self);

    size = rounded(size);
    struct jd_block *block = writer->block ? writer->block : take_over(self, ring, ticks);
    uint32_t used = block ? LOAD(block->used) : 0;
    if (block && !has_room(used, ring, size)) {
        block = has_room(0, ring, size) ? advance(self, ring, block) : NULL;
        used = 0;
    }
    if (!block) {
        jd_count_drop(JD_DROP_NO_ROOM);
        jd_ring_abandon(self, ring);
        return NULL;
    }
    writer->block = block;
    writer->used = used;
    struct jd_record *record = (struct jd_record *)(block->bytes + (used & BYTES_MASK));
    fill_head(record, type, size, ticks);
    return record;
}

void jd_ring_trim(struct jd_record *record, size_t size) {
    record->type_and_size = (record->type_and_size & 0xFFFF) | (uint32_t)rounded(size) << 16;
}

/* A record is stamped before the work on it begins, and several may share a stamp. Past a quarter of a millisecond,
 * the thread has lost its CPU. */
static uint32_t measure_overhead(struct jd_thread *self, uint64_t stamp) {
    uint64_t now = jd_ticks();
    uint64_t overhead = now - (stamp > self->closed_ticks ? stamp : self->closed_ticks);
    self->closed_ticks = now;
    return overhead < jd_ticks_per_ms() / 4 ? (uint32_t)overhead : 0;
}

void jd_ring_close(struct jd_thread *self, enum jd_ring_kind ring) {
    struct jd_ring_writer *writer = &self->rings[ring];
    struct jd_block *block = writer->block;
    /* A signal handler may meanwhile have forked, or have run so long that it took the ring over. */
    if (block && writer->busy) {
        const struct jd_record *record = (const struct jd_record *)(block->bytes + (writer->used & BYTES_MASK));
        RELEASE(block->used, writer->used + ONE_RECORD + (record->type_and_size >> 16));
        uint32_t overhead = ring == JD_RING_PROGRAM ? 0 : measure_overhead(self, record->ticks);
        RELEASE(self->slot->overhead_ticks, self->slot->overhead_ticks + (overhead | 1));
        jd_bell_tell_record(record->type_and_size & 0xFFFF);
    }
    jd_ring_abandon(self, ring);
}

void jd_ring_abandon(struct jd_thread *self, enum jd_ring_kind ring) {
    SIGNAL_FENCE();
    self->rings[ring].busy = false;
}

void jd_ring_reserve(struct jd_thread *self, enum jd_ring_kind ring) {
    struct jd_ring *own = own_ring(self, ring);
    if (is_in_use(&self->rings[ring]))
        return;
    self->rings[ring].busy = coarse_time(jd_ticks());
    SIGNAL_FENCE();
    for (uint32_t index = 0; index < own->block_count || grow(own, ring, index); index++) {
        struct jd_block *block = block_at(own, ring, index);
        if (!block || !jd_populate_pages(block, jd_block_size(ring)))
            break;
    }
    jd_ring_abandon(self, ring);
}

void jd_ring_write(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, uint32_t word,
                   uint64_t object, uint64_t ticks) {
    struct jd_record_object *record = jd_ring_open(self, ring, type, sizeof *record, ticks);
    if (record) {
        record->head.word = word;
        record->object = object;
        jd_ring_close(self, ring);
    }
}

void jd_ring_append(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, uint32_t word,
                    const struct jd_record *record, size_t size, uint64_t ticks) {
    struct jd_record *copy = jd_ring_open(self, ring, type, size, ticks);
    if (copy) {
        copy->word = word;
        memcpy(copy + 1, record + 1, size - sizeof *record);
        jd_ring_close(self, ring);
    }
}

void jd_ring_lend(struct jd_thread *self, struct jd_cursor_ *cursor) {
    if (jd_process.settings.clock == JD_CLOCK_CYCLES) {
        self->borrower = cursor;
        SIGNAL_FENCE();
        cursor->block = (struct jd_block_ *)self->rings[JD_RING_PROGRAM].block;
    }
}

void jd_ring_recall(struct jd_thread *self) {
    if (self->borrower)
        self->borrower->block = NULL;
    SIGNAL_FENCE();
    self->borrower = NULL;
}
