#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing.h"

#include "record/collect/rings.h"

static const enum jd_lane_kind LANE = JD_LANE_WAITS;

enum { BLOCKS = 3, THREAD = 7, ONE_RECORD = 1 << 16 };

/* One lane with both its ends. The writer follows wire/segment.h, and each record holds its own number. */
struct ring {
    struct segment_view view;
    struct jd_lane *lane;
    struct jd_block *block;
    uint64_t written;
    struct lane_cursor cursor;
    struct haul haul;
    uint64_t read, lost;
};

static struct ring ring_new(void) {
    struct ring ring = {.view.size = JD_SEGMENT_MIN_BYTES};
    ring.view.memory = mmap(NULL, ring.view.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(ring.view.memory != MAP_FAILED);
    ring.lane = &ring.view.memory->slots[0].lanes[LANE];
    for (uint32_t index = 0; index < BLOCKS; index++)
        ring.lane->blocks[index].offset = JD_POOL_OFFSET + index * jd_block_size(LANE);
    return ring;
}

static void ring_free(struct ring *ring) {
    munmap(ring->view.memory, ring->view.size);
    ARRAY_FREE(ring->haul.pieces);
    ARRAY_FREE(ring->haul.words);
}

static void advance(struct ring *ring) {
    struct jd_lane *lane = ring->lane;
    uint32_t sequence = lane->sequence + 1 ? lane->sequence + 1 : 1;
    uint32_t index = (lane->current + 1) % BLOCKS;
    ring->block = (struct jd_block *)((char *)ring->view.memory + lane->blocks[index].offset);
    __atomic_store_n(&lane->blocks[index].sequence, 0, __ATOMIC_RELAXED);
    __sync_synchronize();
    *ring->block = (struct jd_block){.first_record = (uint32_t)ring->written, .thread = THREAD};
    lane->current = index;
    __atomic_store_n(&lane->blocks[index].sequence, sequence, __ATOMIC_RELEASE);
    __atomic_store_n(&lane->sequence, sequence, __ATOMIC_RELEASE);
}

static void append(struct ring *ring, uint64_t count) {
    for (; count--; ring->written++) {
        uint32_t size = (uint32_t)(sizeof(struct jd_record) + ring->written % 4 * 8);
        if (!ring->block || (ring->block->used & 0xFFFF) + size > jd_block_size(LANE) - sizeof *ring->block)
            advance(ring);
        struct jd_record *record = (struct jd_record *)(ring->block->bytes + (ring->block->used & 0xFFFF));
        *record = (struct jd_record){JD_RECORD_RELEASE | size << 16, ~(uint32_t)ring->written, ring->written};
        __atomic_store_n(&ring->block->used, ring->block->used + ONE_RECORD + size, __ATOMIC_RELEASE);
    }
}

/* Every record must be whole, and have just the number that the counts so far lead up to. */
static void drain(struct ring *ring) {
    struct haul *haul = &ring->haul;
    haul->pieces.count = haul->words.count = 0;
    read_lane(&ring->view, 0, LANE, &ring->cursor, haul);
    ARRAY_EACH (piece, haul->pieces) {
        ring->lost += piece->lost;
        size_t offset = 0;
        for (const struct jd_record *record; (record = next_record(haul, piece, &offset)); ring->read++) {
            assert_int_equal(record->ticks, ring->read + ring->lost);
            assert_int_equal(record->word, ~(uint32_t)record->ticks);
        }
    }
    assert_int_equal(haul->corrupt, 0);
}

TEST(a_reader_that_keeps_up_loses_nothing_even_when_sequence_numbers_wrap) {
    struct ring ring = ring_new();
    ring.lane->sequence = ring.cursor.sequence = UINT32_MAX - 20;
    uint64_t seed = 1;
    for (int turn = 0; turn < 500; turn++) {
        append(&ring, (uint64_t)random_between(&seed, 0, 400));
        drain(&ring);
        assert_int_equal(ring.read, ring.written);
    }
    ring_free(&ring);
}

TEST(a_loss_is_still_counted_when_the_next_record_comes_only_in_a_later_drain) {
    struct ring ring = ring_new();
    append(&ring, 100000);
    /* So it looks to a reader that the writer overtakes: the old blocks are gone, and the newest is still empty. */
    advance(&ring);
    for (uint32_t index = 0; index < BLOCKS; index++)
        if (index != ring.lane->current)
            ring.lane->blocks[index].sequence = 0;
    drain(&ring);
    append(&ring, 1);
    drain(&ring);
    assert_int_equal(ring.read, 1);
    assert_int_equal(ring.lost, 100000);
    ring_free(&ring);
}

TEST(records_that_a_racing_writer_overwrites_are_counted_exactly) {
    enum { RECORDS = 10000000 };
    struct ring ring = ring_new();
    pid_t writer = fork();
    if (!writer) {
        append(&ring, RECORDS);
        _exit(0);
    }
    uint64_t seed = 2;
    while (!waitpid(writer, NULL, WNOHANG)) {
        drain(&ring);
        if (random_next(&seed) % 64 == 0)
            usleep(100);
    }
    drain(&ring);
    assert_int_equal(ring.read + ring.lost, RECORDS);
    ring_free(&ring);
}

TEST(a_block_that_makes_no_sense_is_damage_and_reading_goes_on_after_it) {
    struct ring ring = ring_new();
    append(&ring, 10);
    ring.block->used = UINT32_MAX;
    advance(&ring);
    append(&ring, 10);
    read_lane(&ring.view, 0, LANE, &ring.cursor, &ring.haul);
    assert_int_equal(ring.haul.corrupt, 1);
    assert_int_equal(ring.haul.pieces.count, 1);
    assert_int_equal(ring.haul.pieces.items[0].lost, 10);
    assert_int_equal(ring.haul.pieces.items[0].thread, THREAD);
    ring_free(&ring);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_that_keeps_up_loses_nothing_even_when_sequence_numbers_wrap),
        cmocka_unit_test(a_loss_is_still_counted_when_the_next_record_comes_only_in_a_later_drain),
        cmocka_unit_test(records_that_a_racing_writer_overwrites_are_counted_exactly),
        cmocka_unit_test(a_block_that_makes_no_sense_is_damage_and_reading_goes_on_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
