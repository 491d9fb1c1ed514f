#include "inprocess/agent/threads/utf16.h"
#include "testing.h"

static void characters_of_every_length_are_converted(void **state) {
    (void)state;
    char text[16];
    jd_utf16_to_utf8(text, sizeof text, (const uint16_t[]){'a', 0xE9, 0x97F3, 0xD83C, 0xDFAE}, 5);
    assert_string_equal(text, "a\u00E9\u97F3\U0001F3AE");
}

static void half_a_pair_is_a_question_mark(void **state) {
    (void)state;
    char text[16];
    jd_utf16_to_utf8(text, sizeof text, (const uint16_t[]){0xD83C, 'a', 0xDFAE, 0xD83C}, 4);
    assert_string_equal(text, "?a??");
}

static void a_long_text_is_cut_between_characters(void **state) {
    (void)state;
    char text[6];
    jd_utf16_to_utf8(text, sizeof text, (const uint16_t[]){0x97F3, 0x97F3, 'a'}, 3);
    assert_string_equal(text, "\u97F3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_of_every_length_are_converted),
        cmocka_unit_test(half_a_pair_is_a_question_mark),
        cmocka_unit_test(a_long_text_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
