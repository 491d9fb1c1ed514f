#include "testing.h"

#include "base/array.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/utf8.h"

TEST(a_map_agrees_with_a_plain_table) {
    uint64_t seed = 1;
    uint64_t table[500] = {0};
    struct map map = {0};
    for (int step = 0; step < 100000; step++) {
        uint64_t key = random_next(&seed) % COUNT_OF(table);
        assert_int_equal(map_get(&map, key), table[key]);
        table[key] = random_next(&seed) % 3;
        map_put(&map, key, table[key]);
    }
    size_t visited = 0;
    MAP_EACH (entry, map) {
        assert_int_equal(entry->value, table[entry->key]);
        visited++;
    }
    assert_int_equal(visited, map.count);
    map_free(&map);
}

TEST(names_are_shared_and_valid) {
    struct names names = {0};
    assert_ptr_equal(names_add(&names, "loader thread", 6), names_add_string(&names, "loader"));
    assert_string_equal(names_add_string(&names, "gr\xc3\xb6\xc3"), "gr\xc3\xb6?");
    assert_string_equal(names_add_string(&names, "\xed\xa0\x80\xc0\xaf"), "?????");
    names_free(&names);
}

TEST(text_cannot_steer_a_terminal) {
    char printed[64];
    utf8_escape("\x1b[2J\xc2\x9b\xc3\xb6\n\xff", printed);
    assert_string_equal(printed, "\\x1b[2J\\x9b\xc3\xb6\\x0a\\xff");
}

static void exhaust_memory(void *reached_the_end) {
    out_of_memory();
    *(bool *)reached_the_end = true;
}

TEST(running_out_of_memory_leaves_the_guard) {
    bool reached_the_end = false;
    assert_false(run_guarded(exhaust_memory, &reached_the_end));
    assert_false(reached_the_end);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_a_plain_table),
        cmocka_unit_test(names_are_shared_and_valid),
        cmocka_unit_test(text_cannot_steer_a_terminal),
        cmocka_unit_test(running_out_of_memory_leaves_the_guard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
