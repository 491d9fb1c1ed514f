/* The walker on a made-up interpreter, whole and damaged. tests/e2e/test_python.py holds it against real ones. */
#include "testing.h"

#include <string.h>

#include "runtimes/cpython/frames.h"

enum { BASE = 0x10000, CODE_TYPE = 1, TEXT_TYPE, BYTES_TYPE, FROM_C = 3, MOST_FRAMES = 16 };

/* Where each object is, in words. */
enum { THREAD = 0, INNER = 8, OUTER = 16, ENTRY = 24, CODE = 32, NAME = 48, LINES = 56, WORDS = 128 };

static uint64_t heap[WORDS];
static struct jd_python_layout layout;
static struct jd_python_memory memory;

static uint64_t address_of(size_t word) {
    return BASE + 8 * (uint64_t)word;
}

static bool fetch(uint32_t pid, uint64_t address, void *to, size_t size) {
    (void)pid;
    if (address == BASE)
        memcpy(to, heap, size);
    return address == BASE;
}

#define PUT(word, ...) memcpy(&heap[word], (const uint64_t[]){__VA_ARGS__}, sizeof(const uint64_t[]){__VA_ARGS__})

static void build(void) {
    layout = (struct jd_python_layout){.code_type = CODE_TYPE,
                                       .text_type = TEXT_TYPE,
                                       .bytes_type = BYTES_TYPE,
                                       .minor_version = 13,
                                       .pointer_size = 8,
                                       .object_size = 8,
                                       .frame_previous = 8,
                                       .frame_instruction = 16,
                                       .frame_mark = 24,
                                       .entry_mark = FROM_C,
                                       .code_name = 16,
                                       .code_file = 16,
                                       .code_lines = 24,
                                       .code_first_line = 32,
                                       .code_first_traceable = 40,
                                       .code_instructions = 48,
                                       .text_length = 8,
                                       .text_state = 16,
                                       .text_wide = 24,
                                       .bytes_data = 16};
    memset(heap, 0, sizeof heap);
    PUT(THREAD, address_of(INNER));
    PUT(INNER, address_of(CODE), address_of(OUTER), address_of(CODE + 6) + 2);
    PUT(OUTER, address_of(CODE), address_of(ENTRY), address_of(CODE + 6) + 6);
    PUT(ENTRY, 0, 0, 0, FROM_C);
    PUT(CODE, CODE_TYPE, 8, address_of(NAME), address_of(LINES), 10);
    PUT(NAME, TEXT_TYPE, 3, 1 << 5 | 4 << 2);
    memcpy(&heap[NAME + 3], (const uint32_t[]){0x1F3AE, 0xE9, 'x'}, 12);
    /* One instruction two lines on, two 100 lines on, one 3 lines back, and one at no line. */
    static const unsigned char TABLE[] = {0xE0, 0, 0, 0xE9, 0x48, 3, 0xE8, 7, 0xF8};
    PUT(LINES, BYTES_TYPE, sizeof TABLE);
    memcpy(&heap[LINES + 2], TABLE, sizeof TABLE);
}

static size_t walk_all(struct jd_python_frame frames[MOST_FRAMES], bool *whole) {
    jd_python_memory_open(&memory, &layout, fetch, 0);
    struct jd_python_walk walk = jd_python_walk_start(&memory, address_of(THREAD));
    size_t count = 0;
    while (count < MOST_FRAMES && jd_python_walk_next(&walk, &frames[count]))
        count++;
    *whole = jd_python_walk_is_over(&walk);
    return count;
}

TEST(frames_have_their_lines_and_the_outermost_of_a_call_its_anchor) {
    struct jd_python_frame frames[MOST_FRAMES] = {0};
    bool whole;
    build();
    assert_int_equal(walk_all(frames, &whole), 2);
    assert_true(whole);
    assert_int_equal(frames[0].anchor, 0);
    assert_int_equal(frames[1].anchor, address_of(ENTRY));
    assert_int_equal(jd_python_line(&memory, &frames[0]), 112);
    assert_int_equal(jd_python_line(&memory, &frames[1]), 109);
    frames[1].instruction = 4;
    assert_int_equal(jd_python_line(&memory, &frames[1]), 0);
}

TEST(long_text_gives_up_whole_letters_from_its_start) {
    char text[8];
    build();
    jd_python_memory_open(&memory, &layout, fetch, 0);
    jd_python_text(&memory, address_of(NAME), text, 8);
    assert_string_equal(text, "\U0001F3AE\u00E9x");
    jd_python_text(&memory, address_of(NAME), text, 7);
    assert_string_equal(text, "\u00E9x");
}

TEST(a_frame_whose_code_is_something_else_ends_the_walk_as_cut) {
    struct jd_python_frame frames[MOST_FRAMES];
    bool whole;
    build();
    heap[OUTER] = address_of(NAME);
    assert_int_equal(walk_all(frames, &whole), 1);
    assert_false(whole);
}

/* The layout comes from the program too. */
TEST(any_damage_is_survived) {
    for (uint64_t round = 1; round <= 5000; round++) {
        uint64_t seed = round;
        build();
        for (int change = 0; change < 3; change++)
            heap[random_between(&seed, 0, LINES + 3)] = random_next(&seed) % 2
                                                            ? address_of((size_t)random_between(&seed, 0, 7) * 8)
                                                            : random_next(&seed) >> random_between(&seed, 0, 63);
        if (round % 2)
            ((unsigned char *)&layout)[random_next(&seed) % sizeof layout] = (unsigned char)random_next(&seed);
        struct jd_python_frame frames[MOST_FRAMES];
        bool whole;
        for (size_t count = walk_all(frames, &whole); count--;) {
            char text[16];
            jd_python_text(&memory, frames[count].name, text, sizeof text);
            assert_non_null(memchr(text, '\0', sizeof text));
            assert_in_range(jd_python_line(&memory, &frames[count]), 0, INT32_MAX);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_have_their_lines_and_the_outermost_of_a_call_its_anchor),
        cmocka_unit_test(long_text_gives_up_whole_letters_from_its_start),
        cmocka_unit_test(a_frame_whose_code_is_something_else_ends_the_walk_as_cut),
        cmocka_unit_test(any_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
