#include "testing.h"

#include <stdlib.h>

#include "base/memory.h"
#include "recorder/batch/interleave.h"
#include "recorder/symbols/jit/perf_map.h"

enum { BASE = 0x10000000, FRAME_BYTES = 100, MOST = 200 };

static struct binary program, interpreter, c_library = {.path = "/lib/libc.so.6"}, jit = {.kind = &JIT_CODE};
static struct script_stack script;
static uint64_t stack_pointers[MOST];

static uint64_t inside(uint32_t frame) {
    return BASE + frame * FRAME_BYTES + FRAME_BYTES / 2;
}

static int start(void **state) {
    (void)state;
    script = (struct script_stack){.interpreters = {&interpreter}};
    for (uint32_t frame = 0; frame < MOST; frame++)
        stack_pointers[frame] = BASE + frame * FRAME_BYTES;
    return 0;
}

/* The script's frames are A, B, C and so on, from the innermost. */
static void add_script_frame(uint64_t anchor) {
    static struct location locations[JD_RUNTIME_MAX_FRAMES];
    locations[script.count].entry = 'A' + script.count % 26;
    script.frames[script.count] = (struct script_frame){&locations[script.count], anchor};
    script.count++;
}

/* A letter for each frame, innermost first, where i is the interpreter's, l the C library's and j JIT code. A stack
 * that is not whole ends in a dot. */
static const char *interleaved(const char *letters) {
    static char text[INTERLEAVED_MAX_FRAMES + 2];
    struct raw_stack *native = allocate(raw_stack_size(MOST));
    struct raw_stack *result = allocate(raw_stack_size(INTERLEAVED_MAX_FRAMES));
    for (; *letters && *letters != '.'; letters++)
        native->frames[native->depth++] = (struct code_address){*letters == 'i'   ? &interpreter
                                                                : *letters == 'l' ? &c_library
                                                                : *letters == 'j' ? &jit
                                                                                  : &program,
                                                                (uint8_t)*letters};
    native->whole = !*letters;
    interleave(native, stack_pointers, &script, result);
    memset(text, 0, sizeof text);
    for (uint32_t depth = 0; depth < result->depth; depth++) {
        const struct location *location = script_location_at(&result->frames[depth]);
        text[depth] = (char)(location ? location->entry : result->frames[depth].address);
    }
    text[result->depth] = result->whole ? '\0' : '.';
    free(native);
    free(result);
    return text;
}

TEST(each_frame_stands_inside_the_one_that_holds_its_anchor) {
    add_script_frame(stack_pointers[1]);
    add_script_frame(stack_pointers[4] - 1);
    assert_string_equal(interleaved("abcde"), "aAbcBde");
}

TEST(the_interpreter_is_left_out_but_for_the_root) {
    add_script_frame(inside(2));
    add_script_frame(inside(5));
    assert_string_equal(interleaved("aiibiici"), "aAbBci");
}

TEST(jit_code_is_left_out_where_the_interpreter_called_it) {
    add_script_frame(inside(4));
    assert_string_equal(interleaved("jajiib"), "jaAb");
}

TEST(the_c_library_may_be_left_out_where_the_interpreter_called_it) {
    add_script_frame(inside(3));
    assert_string_equal(interleaved("lliia"), "llAa");
    script.owns_c_library = true;
    assert_string_equal(interleaved("lliia"), "Aa");
    assert_string_equal(interleaved("lbiia"), "lbAa");
}

TEST(a_frame_with_no_anchor_has_its_callers) {
    add_script_frame(0);
    add_script_frame(inside(2));
    assert_string_equal(interleaved("abcd"), "abABcd");
}

TEST(with_no_anchor_at_all_they_stand_for_the_interpreter) {
    add_script_frame(0);
    add_script_frame(0);
    assert_string_equal(interleaved("abiicd"), "abABcd");
}

TEST(frames_beyond_the_end_of_the_copy_are_kept) {
    add_script_frame(inside(1));
    add_script_frame(inside(90));
    assert_string_equal(interleaved("abc."), "aAbcB.");
}

TEST(frames_on_a_resumers_stack_come_after_the_coroutines_and_keep_their_order) {
    add_script_frame(inside(2));
    add_script_frame(inside(0));
    add_script_frame(UINT64_MAX);
    assert_string_equal(interleaved("abcd"), "abAcBCd");
}

TEST(a_frame_whose_native_one_has_just_returned_is_innermost) {
    add_script_frame(BASE - 8);
    add_script_frame(inside(1));
    assert_string_equal(interleaved("abc"), "AaBbc");
}

TEST(a_handler_on_another_stack_is_inside_the_script) {
    stack_pointers[0] = 16;
    add_script_frame(inside(2));
    assert_string_equal(interleaved("habc"), "haAbc");
    stack_pointers[0] = UINT64_MAX / 2;
    assert_string_equal(interleaved("habc"), "haAbc");
}

TEST(nothing_outside_a_script_that_was_cut_is_claimed_as_its_caller) {
    add_script_frame(inside(1));
    script.cut = true;
    assert_string_equal(interleaved("abcd"), "aA.");
}

TEST(too_many_frames_lose_the_outer_ones) {
    char letters[MOST + 1] = "";
    memset(letters, 'n', MOST);
    for (uint32_t frame = 0; frame < JD_RUNTIME_MAX_FRAMES; frame++)
        add_script_frame(inside(frame));
    const char *text = interleaved(letters);
    assert_memory_equal(text, "AnBn", 4);
    assert_string_equal(text + INTERLEAVED_MAX_FRAMES, ".");
}

#define CASE(name) cmocka_unit_test_setup(name, start)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_frame_stands_inside_the_one_that_holds_its_anchor),
        CASE(the_interpreter_is_left_out_but_for_the_root),
        CASE(a_frame_with_no_anchor_has_its_callers),
        CASE(jit_code_is_left_out_where_the_interpreter_called_it),
        CASE(the_c_library_may_be_left_out_where_the_interpreter_called_it),
        CASE(with_no_anchor_at_all_they_stand_for_the_interpreter),
        CASE(frames_beyond_the_end_of_the_copy_are_kept),
        CASE(frames_on_a_resumers_stack_come_after_the_coroutines_and_keep_their_order),
        CASE(a_frame_whose_native_one_has_just_returned_is_innermost),
        CASE(a_handler_on_another_stack_is_inside_the_script),
        CASE(nothing_outside_a_script_that_was_cut_is_claimed_as_its_caller),
        CASE(too_many_frames_lose_the_outer_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
