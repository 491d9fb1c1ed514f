/* The deferred formatter, held against snprintf. */
#include "testing.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "wire/trace/pack.h"
#include "wire/trace/render.h"

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

#define PICK(seed, list) ((list)[random_next(seed) % (sizeof(list) / sizeof *(list))])

static char text[JD_MESSAGE_BYTES];

static size_t defer_list(const char *format, va_list values) {
    uint64_t words[JD_MAX_TRACE_WORDS];
    va_list copy;
    va_copy(copy, values);
    size_t count = jd_pack(words, format, &copy, ENOENT);
    va_end(copy);
    return jd_render(text, format, words, count);
}

static const char *defer(const char *format, ...) {
    va_list values;
    va_start(values, format);
    defer_list(format, values);
    va_end(values);
    return text;
}

static void compare(const char *format, ...) {
    char wanted[JD_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    errno = ENOENT;
    int wanted_length = vsnprintf(wanted, sizeof wanted, format, values);
    va_end(values);
    va_start(values, format);
    size_t length = defer_list(format, values);
    va_end(values);
    if (wanted_length >= JD_MESSAGE_BYTES ? length != JD_MESSAGE_BYTES - 1 || memcmp(text, wanted, length - 3) != 0
                                          : length != (size_t)wanted_length || memcmp(text, wanted, length) != 0)
        fail_msg("\"%s\" gave \"%s\", and snprintf \"%s\"", format, text, wanted);
}

/* A random conversion, between two fixed ones that show whether it took the right number of words. */
struct trial {
    char format[64];
    int stars[2];
    int star_count;
};

static struct trial make_trial(uint64_t *seed, const char *modifier, const char *letters) {
    struct trial trial = {"a%d|%", {0, 0}, 0};
    char *end = trial.format + strlen(trial.format);
    for (int64_t flags = random_between(seed, -2, 3); flags > 0; flags--)
        *end++ = "-+ #0'"[random_between(seed, 0, 5)];
    for (int is_precision = 0; is_precision < 2; is_precision++) {
        int64_t form = random_between(seed, 0, 3);
        if (form >= 2 && is_precision)
            *end++ = '.';
        if (form == 2)
            end += sprintf(end, "%d", (int)random_between(seed, !is_precision, 30));
        if (form == 3) {
            *end++ = '*';
            trial.stars[trial.star_count++] = (int)random_between(seed, -30, 30);
        }
    }
    sprintf(end, "%s%c%%%%|%%s", modifier, letters[random_next(seed) % strlen(letters)]);
    return trial;
}

#define TRY(modifier, letters, value)                                              \
    do {                                                                           \
        struct trial trial = make_trial(&seed, modifier, letters);                 \
        if (trial.star_count == 2)                                                 \
            compare(trial.format, -7, trial.stars[0], trial.stars[1], value, "z"); \
        else if (trial.star_count == 1)                                            \
            compare(trial.format, -7, trial.stars[0], value, "z");                 \
        else                                                                       \
            compare(trial.format, -7, value, "z");                                 \
    } while (0)

TEST(everyday_reals_round_as_snprintf_does) {
    static const double DIVISORS[] = {1, 2, 8, 200, 1000, 2000, 1500, 2e6, 1e9, 1 << 30};
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        int64_t most = INT64_C(1) << random_between(&seed, 1, 50);
        double real = (double)random_between(&seed, -most, most) / PICK(&seed, DIVISORS);
        compare("%f|%.*f|%-9.2f|%8.1f", real, round % 8, real, real, real);
    }
    compare("%.2f %.0f %.0f %.3f %f", -0.001, 0.6, -0.0, 0.9996, 1048575.9999999);
}

TEST(random_formats_agree_with_snprintf) {
    static const char *const NARROW[] = {"", "h", "hh"};
    static const char *const AS_POINTERS[] = {"l", "z", "t"};
    static const char *const WIDE[] = {"ll", "j"};
    static const char *const STRINGS[] = {"", "a", "exactly8", "größe", "%n%s", "a rather longer piece of text", NULL};
    static const wchar_t *const WIDE_STRINGS[] = {L"", L"wide", L"a longer wide string"};
    static const uint64_t EDGES[] = {0, 1, UINT64_MAX, INT64_MAX, UINT64_C(1) << 63, INT32_MAX, UINT64_C(1) << 31, 128};
    static const double REALS[] = {0.0, -0.0, 0.5, 2718.285, 1e-320, 1e308, INFINITY, -INFINITY, NAN};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint64_t bits = random_next(&seed);
        uint64_t number = round % 4 ? bits >> random_between(&seed, 0, 63) : PICK(&seed, EDGES);
        number = round % 3 ? number : -number;
        double real = PICK(&seed, REALS);
        if (round % 2)
            memcpy(&real, &bits, sizeof real);
        TRY(PICK(&seed, NARROW), "diuxXo", (int)number);
        TRY(PICK(&seed, AS_POINTERS), "diuxXo", (uintptr_t)number);
        TRY(PICK(&seed, WIDE), "diuxXo", number);
        TRY("", "c", (int)(bits % 256));
        TRY("", "p", (void *)(uintptr_t)number);
        TRY("", "fFeEgGaA", real);
        TRY("L", "fFeEgGaA", (long double)real / 3);
        TRY("", "s", PICK(&seed, STRINGS));
        TRY("l", "s", PICK(&seed, WIDE_STRINGS));
        TRY("l", "c", (wint_t)(L'a' + bits % 26));
    }
    compare("%m|%-30m|%.4m|%d", 5);
    compare("%#m|%-#12m|");
    compare("%3000d", 1);
    compare("%-*d", 1 << 20, 1);
}

TEST(percent_n_and_numbered_arguments_are_refused) {
    int untouched = 5;
    assert_string_equal(defer("%d then %n%d", 1, &untouched, 2), "1 then (refused: %n)");
    assert_string_equal(defer("%hhn", &untouched), "(refused: %hhn)");
    assert_string_equal(defer("%1$s", "a"), "(refused: %1$)");
    assert_string_equal(defer("50%"), "50(refused: %)");
    assert_int_equal(untouched, 5);
    assert_int_equal(jd_format_kind("%d %n"), JD_FORMAT_REFUSED);
}

TEST(long_text_is_cut_and_leaves_room_for_what_follows) {
    static char long_text[5000];
    memset(long_text, 'x', sizeof long_text - 1);
    assert_non_null(strstr(defer("%s %d %s %s", long_text, 42, "end", long_text), "xx... 42 end xxxxx..."));
    const char unended[3] = {'a', 'b', 'c'};
    assert_string_equal(defer("%.3s", unended), "abc");
}

/* Returns whether the line was taken. */
static bool compare_simple(const char *format, ...) {
    char wanted[JD_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(wanted, sizeof wanted, format, values);
    va_end(values);
    va_start(values, format);
    uint64_t words[JD_MAX_TRACE_WORDS];
    size_t count = 0;
    size_t length = jd_render_simple(text, format, &values, words, &count);
    va_end(values);
    if (length) {
        uint64_t packed[JD_MAX_TRACE_WORDS];
        va_start(values, format);
        assert_int_equal(count, jd_pack(packed, format, &values, 0));
        va_end(values);
        assert_memory_equal(words, packed, count * sizeof *words);
        assert_string_equal(text, wanted);
        assert_int_equal(length, strlen(wanted));
    }
    return length;
}

TEST(simple_lines_agree_with_snprintf_and_others_are_declined) {
    static char letters[1200];
    memset(letters, 'x', sizeof letters - 1);
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        int number = (int)(random_next(&seed) >> random_between(&seed, 0, 63));
        size_t length = (size_t)random_between(&seed, 0, sizeof letters - 1);
        bool taken = compare_simple("a=%d %s %u.", number, letters + sizeof letters - 1 - length, number);
        assert_true(length < 480 ? taken : length < 512 || !taken);
    }
    assert_true(compare_simple("%d", INT32_MIN));
    assert_true(compare_simple("%zu %ld %lu.", (size_t)INT32_MAX, 0L, 7UL));
    assert_false(compare_simple("%ld", -1L));
    assert_false(compare_simple("%lu", 1UL << 31));
    assert_false(compare_simple("%d %x", 1, 2));
    assert_false(compare_simple("%d %s", 1, NULL));
    assert_false(compare_simple("50%"));
}

TEST(missing_words_are_said_to_be) {
    jd_render(text, "%d %s", (const uint64_t[]){1, 100, 0}, 3);
    assert_string_equal(text, "1 (no value: %s)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everyday_reals_round_as_snprintf_does),
        cmocka_unit_test(random_formats_agree_with_snprintf),
        cmocka_unit_test(percent_n_and_numbered_arguments_are_refused),
        cmocka_unit_test(long_text_is_cut_and_leaves_room_for_what_follows),
        cmocka_unit_test(simple_lines_agree_with_snprintf_and_others_are_declined),
        cmocka_unit_test(missing_words_are_said_to_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
