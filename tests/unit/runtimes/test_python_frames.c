/* The walker on a made-up interpreter, whole and damaged. tests/e2e/test_python.py holds it against real ones. */
#include "testing.h"

#include <string.h>

#include "runtimes/cpython/frames.h"
#include "runtimes/readers.h"

enum {
    LAYOUT_ADDRESS = 0x8000,
    BASE = 0x10000,
    CODE_TYPE = 1,
    TEXT_TYPE,
    BYTES_TYPE,
    FROM_C = 3,
    MOST_FRAMES = 16,
    HANDLE = 77
};

/* Where each object is, in words. */
enum { THREAD = 0, INNER = 8, OUTER = 16, ENTRY = 24, CODE = 32, NAME = 48, LINES = 56, LOCK = 64, WORDS = 128 };

static uint64_t heap[WORDS];
static struct jd_python_layout layout;
static struct jd_python_memory memory;

static uint64_t address_of(size_t word) {
    return BASE + 8 * (uint64_t)word;
}

static bool fetch(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    if (address == LAYOUT_ADDRESS)
        return memcpy(to, &layout, size);
    if (address == BASE)
        memcpy(to, heap, size);
    return address == BASE;
}

#define PUT(word, ...) memcpy(&heap[word], (const uint64_t[]){__VA_ARGS__}, sizeof(const uint64_t[]){__VA_ARGS__})

static void build(void) {
    layout = (struct jd_python_layout){.code_type = CODE_TYPE,
                                       .text_type = TEXT_TYPE,
                                       .bytes_type = BYTES_TYPE,
                                       .first_thread = address_of(LOCK + 1),
                                       .lock = address_of(LOCK),
                                       .lock_end = address_of(LOCK + 2),
                                       .lock_is_held = address_of(LOCK),
                                       .lock_holder = address_of(LOCK + 1),
                                       .thread_next = 8,
                                       .thread_handle = 16,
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
    PUT(THREAD, address_of(INNER), 0, HANDLE);
    PUT(LOCK, 1, address_of(THREAD));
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
    jd_python_memory_open(&memory, &layout, fetch, NULL);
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
    jd_python_memory_open(&memory, &layout, fetch, NULL);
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

static bool add_line(void *sum, const struct runtime_frame *frame) {
    *(uint32_t *)sum += frame->line;
    return true;
}

/* The sum of the lines of the frames that the recorder reads from such a segment. */
static uint32_t sum_of_lines(const struct jd_runtimes *shared) {
    uint32_t sum = 0;
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++)
        assert_true(runtime_walk_thread(&(struct runtime_source){shared, fetch, NULL}, id,
                                        &(struct runtime_walk){1, HANDLE, add_line, .context = &sum}));
    return sum;
}

TEST(the_recorder_finds_a_layout_by_its_address) {
    struct jd_runtimes shared = {0};
    struct runtime_source source = {&shared, fetch, NULL};
    build();
    assert_int_equal(sum_of_lines(&shared), 0);
    assert_false(runtimes_hide_c_library(&shared));
    shared.entries[JD_RUNTIME_CPYTHON] = (struct jd_runtime_entry){JD_RUNTIME_WALKED, {sizeof layout}, LAYOUT_ADDRESS};
    assert_int_equal(sum_of_lines(&shared), 112 + 109);
    assert_int_equal(runtimes_lock_holder(&source, layout.lock), HANDLE);
    assert_int_equal(runtimes_lock_holder(&source, layout.lock_end), 0);
    shared.entries[JD_RUNTIME_CPYTHON].layout_size = JD_MAX_LAYOUT_BYTES + 1;
    assert_int_equal(sum_of_lines(&shared), 0);
}

TEST(the_recorder_finds_a_layout_where_the_first_release_puts_it) {
    struct jd_runtimes shared = {0};
    build();
    memcpy(&shared, &(uint32_t){1}, sizeof(uint32_t));
    memcpy((char *)&shared + 64, &layout, sizeof layout);
    assert_int_equal(sum_of_lines(&shared), 112 + 109);
    assert_true(runtimes_hide_c_library(&shared));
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
        cmocka_unit_test(the_recorder_finds_a_layout_by_its_address),
        cmocka_unit_test(the_recorder_finds_a_layout_where_the_first_release_puts_it),
        cmocka_unit_test(any_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
