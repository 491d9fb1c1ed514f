#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing.h"

#include "recorder/sources/rings/ring.h"

static const enum jd_ring_kind RING = JD_RING_WAITS;

enum { BLOCKS = 3, THREAD = 7, ONE_RECORD = 1 << 16 };

/* One ring with both its ends. The writer follows wire/ring.h, and each record holds its own number. */
struct fixture {
    struct segment_view view;
    struct jd_ring *ring;
    struct jd_block *block;
    uint64_t written;
    struct ring_cursor cursor;
    struct drain_buffer buffer;
    uint64_t read, lost;
};

static struct fixture fixture_new(void) {
    struct fixture fixture = {.view.size = JD_SEGMENT_MIN_BYTES};
    fixture.view.memory = mmap(NULL, fixture.view.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(fixture.view.memory != MAP_FAILED);
    fixture.ring = &fixture.view.memory->slots[0].rings[RING];
    for (uint32_t index = 0; index < BLOCKS; index++)
        fixture.ring->blocks[index].offset = JD_POOL_OFFSET + index * jd_block_size(RING);
    return fixture;
}

static void fixture_free(struct fixture *fixture) {
    munmap(fixture->view.memory, fixture->view.size);
    ARRAY_FREE(fixture->buffer.blocks);
    ARRAY_FREE(fixture->buffer.words);
}

static void advance(struct fixture *fixture) {
    struct jd_ring *ring = fixture->ring;
    uint32_t sequence = ring->sequence + 1 ? ring->sequence + 1 : 1;
    uint32_t index = (ring->current + 1) % BLOCKS;
    fixture->block = (struct jd_block *)((char *)fixture->view.memory + ring->blocks[index].offset);
    __atomic_store_n(&ring->blocks[index].sequence, 0, __ATOMIC_RELAXED);
    __sync_synchronize();
    *fixture->block = (struct jd_block){.first_record = (uint32_t)fixture->written, .thread = THREAD};
    ring->current = index;
    __atomic_store_n(&ring->blocks[index].sequence, sequence, __ATOMIC_RELEASE);
    __atomic_store_n(&ring->sequence, sequence, __ATOMIC_RELEASE);
}

static void append(struct fixture *fixture, uint64_t count) {
    for (; count--; fixture->written++) {
        uint32_t size = (uint32_t)(sizeof(struct jd_record) + fixture->written % 4 * 8);
        if (!fixture->block || (fixture->block->used & 0xFFFF) + size > jd_block_size(RING) - sizeof *fixture->block)
            advance(fixture);
        struct jd_record *record = (struct jd_record *)(fixture->block->bytes + (fixture->block->used & 0xFFFF));
        *record = (struct jd_record){JD_RECORD_RELEASE | size << 16, ~(uint32_t)fixture->written, fixture->written};
        __atomic_store_n(&fixture->block->used, fixture->block->used + ONE_RECORD + size, __ATOMIC_RELEASE);
    }
}

/* Every record must be whole, and have just the number that the counts so far lead up to. */
static void drain(struct fixture *fixture) {
    struct drain_buffer *buffer = &fixture->buffer;
    buffer->blocks.count = buffer->words.count = 0;
    read_ring(&fixture->view, 0, RING, &fixture->cursor, buffer);
    ARRAY_EACH (copied, buffer->blocks) {
        fixture->lost += copied->lost;
        size_t offset = 0;
        for (const struct jd_record *record; (record = next_record(buffer, copied, &offset)); fixture->read++) {
            assert_int_equal(record->ticks, fixture->read + fixture->lost);
            assert_int_equal(record->word, ~(uint32_t)record->ticks);
        }
    }
    assert_int_equal(buffer->corrupt, 0);
}

TEST(a_reader_that_keeps_up_loses_nothing_even_when_sequence_numbers_wrap) {
    struct fixture fixture = fixture_new();
    fixture.ring->sequence = fixture.cursor.sequence = UINT32_MAX - 20;
    uint64_t seed = 1;
    for (int turn = 0; turn < 500; turn++) {
        append(&fixture, (uint64_t)random_between(&seed, 0, 400));
        drain(&fixture);
        assert_int_equal(fixture.read, fixture.written);
    }
    fixture_free(&fixture);
}

TEST(a_loss_is_still_counted_when_the_next_record_comes_only_in_a_later_drain) {
    struct fixture fixture = fixture_new();
    append(&fixture, 100000);
    /* So it looks to a reader that the writer overtakes: the old blocks are gone, and the newest is still empty. */
    advance(&fixture);
    for (uint32_t index = 0; index < BLOCKS; index++)
        if (index != fixture.ring->current)
            fixture.ring->blocks[index].sequence = 0;
    drain(&fixture);
    append(&fixture, 1);
    drain(&fixture);
    assert_int_equal(fixture.read, 1);
    assert_int_equal(fixture.lost, 100000);
    fixture_free(&fixture);
}

TEST(records_that_a_racing_writer_overwrites_are_counted_exactly) {
    enum { RECORDS = 10000000 };
    struct fixture fixture = fixture_new();
    pid_t writer = fork();
    if (!writer) {
        append(&fixture, RECORDS);
        _exit(0);
    }
    uint64_t seed = 2;
    while (!waitpid(writer, NULL, WNOHANG)) {
        drain(&fixture);
        if (random_next(&seed) % 64 == 0)
            usleep(100);
    }
    drain(&fixture);
    assert_int_equal(fixture.read + fixture.lost, RECORDS);
    fixture_free(&fixture);
}

TEST(a_block_that_makes_no_sense_is_damage_and_reading_goes_on_after_it) {
    struct fixture fixture = fixture_new();
    append(&fixture, 10);
    fixture.block->used = UINT32_MAX;
    advance(&fixture);
    append(&fixture, 10);
    read_ring(&fixture.view, 0, RING, &fixture.cursor, &fixture.buffer);
    assert_int_equal(fixture.buffer.corrupt, 1);
    assert_int_equal(fixture.buffer.blocks.count, 1);
    assert_int_equal(fixture.buffer.blocks.items[0].lost, 10);
    assert_int_equal(fixture.buffer.blocks.items[0].thread, THREAD);
    fixture_free(&fixture);
}

TEST(a_segment_of_release_0_1_has_the_base_tables_whatever_its_pool_starts_with) {
    struct fixture fixture = fixture_new();
    struct jd_extension *pool = jd_extension_of(fixture.view.memory);
    *pool = (struct jd_extension){JD_BASE_RINGS + 1, JD_BASE_DROPS + 1, .block_bytes = {4096}};
    assert_int_equal(segment_ring_count(&fixture.view), 4);
    assert_int_equal(segment_drop_count(&fixture.view), 6);
    fixture.view.memory->header.flags = JD_HAS_EXTENSION;
    assert_int_equal(segment_ring_count(&fixture.view), 5);
    assert_int_equal(segment_drop_count(&fixture.view), 7);
    fixture_free(&fixture);
}

TEST(an_extension_that_makes_no_sense_is_not_followed) {
    struct fixture fixture = fixture_new();
    fixture.view.memory->header.flags = JD_HAS_EXTENSION;
    *jd_extension_of(fixture.view.memory) = (struct jd_extension){JD_MAX_RINGS + 1, 0, .block_bytes = {8}};
    assert_int_equal(segment_ring_count(&fixture.view), JD_BASE_RINGS);
    assert_int_equal(segment_drop_count(&fixture.view), JD_BASE_DROPS);
    *jd_ring_of(fixture.view.memory, 0, JD_BASE_RINGS) = (struct jd_ring){1, 0, 1, .blocks = {{JD_POOL_OFFSET, 1}}};
    read_ring(&fixture.view, 0, JD_BASE_RINGS, &fixture.cursor, &fixture.buffer);
    assert_true(fixture.buffer.corrupt == 1 && !fixture.buffer.blocks.count);
    fixture_free(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_that_keeps_up_loses_nothing_even_when_sequence_numbers_wrap),
        cmocka_unit_test(a_loss_is_still_counted_when_the_next_record_comes_only_in_a_later_drain),
        cmocka_unit_test(records_that_a_racing_writer_overwrites_are_counted_exactly),
        cmocka_unit_test(a_block_that_makes_no_sense_is_damage_and_reading_goes_on_after_it),
        cmocka_unit_test(a_segment_of_release_0_1_has_the_base_tables_whatever_its_pool_starts_with),
        cmocka_unit_test(an_extension_that_makes_no_sense_is_not_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
