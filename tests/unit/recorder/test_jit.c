#include "testing.h"

#include "base/units.h"
#include "recorder/jit/jit_table.h"
#include "recorder/jit/jitdump.h"

static void add(struct jit_table *table, int64_t time_ns, uint64_t start, uint64_t size, const char *name) {
    jit_table_change(table, &(struct jit_change){JD_JIT_ADDED, time_ns, start, size, .name = name});
}

static const char *name_at(const struct jit_table *table, uint64_t address, int64_t time_ns) {
    const struct jit_range *range = jit_table_find(table, address, time_ns);
    return range && !range->is_removed ? jit_range_name(range) : "none";
}

TEST(code_is_moved_and_removed_as_of_a_time) {
    struct jit_table table = {0};
    add(&table, 10, 0x1000, 0x80, "update");
    jit_table_change(&table, &(struct jit_change){JD_JIT_MOVED, 20, 0x5000, .old_start = 0x1000});
    jit_table_change(&table, &(struct jit_change){JD_JIT_REMOVED, 30, .start = 0x5000});
    assert_string_equal(name_at(&table, 0x107F, 9), "none");
    assert_string_equal(name_at(&table, 0x107F, 10), "update");
    assert_string_equal(name_at(&table, 0x1080, 10), "none");
    assert_string_equal(name_at(&table, 0x5040, 19), "none");
    assert_string_equal(name_at(&table, 0x5040, 29), "update");
    assert_string_equal(name_at(&table, 0x5040, 30), "none");
    jit_table_free(&table);
}

TEST(any_overlaps_in_any_order_agree_with_a_plain_search) {
    enum { RANGES = 1000 };
    static struct jit_change changes[RANGES];
    struct jit_table table = {0};
    uint64_t seed = 1;
    for (uint32_t index = 0; index < RANGES; index++) {
        changes[index] = (struct jit_change){
            JD_JIT_ADDED, random_between(&seed, 0, 500), (uint64_t)random_between(&seed, 0, 1 << 20),
            (uint64_t)random_between(&seed, 1, 1 << random_between(&seed, 0, 17)), .first_line = index};
        jit_table_change(&table, &changes[index]);
    }
    for (int query = 0; query < 5000; query++) {
        uint64_t address = (uint64_t)random_between(&seed, 0, 1 << 20);
        int64_t time_ns = random_between(&seed, 0, 500);
        const struct jit_change *best = NULL;
        for (const struct jit_change *change = changes; change < changes + RANGES; change++)
            if (change->time_ns <= time_ns && address - change->start < change->size &&
                (!best || change->time_ns >= best->time_ns))
                best = change;
        const struct jit_range *found = jit_table_find(&table, address, time_ns);
        assert_int_equal(found ? found->first_line : RANGES, best ? best->first_line : RANGES);
    }
    jit_table_free(&table);
}

TEST(replaced_code_is_forgotten_and_lasting_code_is_not) {
    struct jit_table table = {0};
    add(&table, 0, 0x100, 0x10, "main");
    for (int64_t round = 0; round < 2 * JIT_TABLE_MAX_RANGES; round++)
        add(&table, round * MILLISECOND, 0x1000 + (uint64_t)round % 1000 * 0x100, 0x100, "fresh");
    assert_in_range(table.ranges.count, 1, 20000);
    assert_string_equal(name_at(&table, 0x100, TIME_MAX), "main");
    jit_table_free(&table);
}

TEST(past_the_limit_the_oldest_code_is_forgotten) {
    struct jit_table table = {0};
    for (uint64_t index = 0; index <= JIT_TABLE_MAX_RANGES; index++)
        add(&table, 0, index * 0x100, 0x100, "block");
    assert_in_range(table.ranges.count, JIT_TABLE_MAX_RANGES / 4 * 3, JIT_TABLE_MAX_RANGES);
    assert_string_equal(name_at(&table, 0, 0), "none");
    assert_string_equal(name_at(&table, JIT_TABLE_MAX_RANGES * 0x100, 0), "block");
    jit_table_free(&table);
}

/* A header; lines 7 and 9 of ".js"; the code "draw" at time 5; a record of an unknown type; a move at time 6. */
static const uint32_t DUMP[] = {
    // clang-format off
    0x4A695444, 1, 40, 0, 0, 1, 0, 0, 0, 0,
    2, 76, 5, 0, 0x1000, 0, 2, 0, 0x1000, 0, 7, 0, 0x00736A2E, 0x1008, 0, 9, 0, 0x000000FF, 0,
    0, 64, 5, 0, 1, 1, 0x1000, 0, 0x1000, 0, 0x10, 0, 0, 0, 0x77617264, 0,
    99, 16, 0, 0,
    1, 64, 6, 0, 1, 1, 0x2000, 0, 0x1000, 0, 0x2000, 0, 0x10, 0, 0, 0,
    // clang-format on
};

static void apply(void *table, const struct jit_change *change) {
    jit_table_change(table, change);
}

TEST(a_jitdump_file_may_be_read_at_any_length) {
    struct jit_table table = {0};
    struct jitdump dump = {0};
    struct catalog catalog = {0};
    uint64_t offset = 0;
    for (size_t size = 0; size <= sizeof DUMP; size++)
        offset += jitdump_read(&dump, (const uint8_t *)DUMP + offset, size - (size_t)offset, apply, &table);
    assert_int_equal(offset, sizeof DUMP);
    assert_int_equal(table.ranges.count, 2);
    assert_string_equal(name_at(&table, 0x2000, 5), "none");
    const struct jit_range *moved = jit_table_find(&table, 0x2000, 6);
    assert_string_equal(jit_range_location(moved, 0x2007, &catalog)->function, "draw");
    assert_string_equal(jit_range_location(moved, 0x2007, &catalog)->file, ".js");
    assert_int_equal(jit_range_location(moved, 0x2007, &catalog)->line, 7);
    assert_int_equal(jit_range_location(moved, 0x2008, &catalog)->line, 9);
    catalog_free(&catalog);
    jitdump_free(&dump);
    jit_table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_is_moved_and_removed_as_of_a_time),
        cmocka_unit_test(any_overlaps_in_any_order_agree_with_a_plain_search),
        cmocka_unit_test(replaced_code_is_forgotten_and_lasting_code_is_not),
        cmocka_unit_test(past_the_limit_the_oldest_code_is_forgotten),
        cmocka_unit_test(a_jitdump_file_may_be_read_at_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
