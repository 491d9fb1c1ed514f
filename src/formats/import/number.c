#include "formats/import/number.h"

#include <string.h>

#include "base/array.h"
#include "base/units.h"

enum { MAX_DIGITS = 18, MAX_NUMBER_BYTES = 64, MAX_EXPONENT = 400 };

static const int64_t POWERS[MAX_DIGITS + 1] = {1,
                                               10,
                                               100,
                                               1000,
                                               10000,
                                               100000,
                                               1000000,
                                               10000000,
                                               100000000,
                                               1000000000,
                                               10000000000,
                                               100000000000,
                                               1000000000000,
                                               10000000000000,
                                               100000000000000,
                                               1000000000000000,
                                               10000000000000000,
                                               100000000000000000,
                                               1000000000000000000};

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static enum number_status scale(int64_t digits, int exponent, int64_t *value) {
    if (!digits || exponent < -MAX_DIGITS)
        *value = 0;
    else if (exponent < 0)
        *value = (digits + POWERS[-exponent] / 2) / POWERS[-exponent];
    else if (exponent > MAX_DIGITS || __builtin_mul_overflow(digits, POWERS[exponent], value))
        return NUMBER_BAD;
    return *value <= TIME_MAX ? NUMBER_READ : NUMBER_BAD;
}

static bool is_absent(struct span cell) {
    static const char *const WORDS[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "none", "-"};
    for (size_t index = 0; index < COUNT_OF(WORDS); index++)
        if (span_is(cell, WORDS[index]))
            return true;
    return false;
}

/* Shortens `cell` to what stands before an exponent. */
static bool take_exponent(struct span *cell, int *exponent) {
    size_t index = 0;
    while (index < cell->length && (cell->text[index] | 0x20) != 'e')
        index++;
    if (index == cell->length)
        return true;
    const char *text = cell->text + index + 1;
    const char *end = cell->text + cell->length;
    cell->length = index;
    int sign = text < end && *text == '-' ? -1 : 1;
    text += text < end && (*text == '-' || *text == '+');
    const char *start = text;
    for (; text < end && is_digit(*text) && *exponent < MAX_EXPONENT; text++)
        *exponent = *exponent * 10 + (*text - '0');
    *exponent *= sign;
    return text == end && text > start;
}

/* Runs of digits, and the marks between them. Every mark that can only group thousands is kept as a space. */
struct runs {
    char digits[MAX_NUMBER_BYTES];
    int digit_count;
    int lengths[MAX_NUMBER_BYTES + 1];
    char marks[MAX_NUMBER_BYTES];
    int mark_count;
};

static size_t grouping_mark_bytes(const char *text, size_t length) {
    static const char *const MARKS[] = {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99"};
    for (size_t index = 0; index < COUNT_OF(MARKS); index++)
        if (strlen(MARKS[index]) <= length && !memcmp(text, MARKS[index], strlen(MARKS[index])))
            return strlen(MARKS[index]);
    return 0;
}

static bool find_runs(struct span cell, struct runs *runs) {
    for (size_t index = cell.length && *cell.text == '+'; index < cell.length; index++) {
        char character = cell.text[index];
        if (is_digit(character)) {
            runs->digits[runs->digit_count++] = character;
            runs->lengths[runs->mark_count]++;
        } else if (character == '.' || character == ',') {
            runs->marks[runs->mark_count++] = character;
        } else {
            size_t bytes = grouping_mark_bytes(cell.text + index, cell.length - index);
            if (!bytes)
                return false;
            runs->marks[runs->mark_count++] = ' ';
            index += bytes - 1;
        }
    }
    return runs->digit_count > 0;
}

/* Whether the first `count` marks could all be there to group thousands. */
static bool groups_thousands(const struct runs *runs, int count) {
    for (int index = 0; index < count; index++)
        if (runs->marks[index] != runs->marks[0] || runs->lengths[index + 1] != 3)
            return false;
    return !count || (runs->lengths[0] >= 1 && runs->lengths[0] <= 3 && runs->digits[0] != '0');
}

static enum number_status count_decimals(const struct runs *runs, struct number_style style, char *decimal_mark,
                                         int *decimals) {
    int count = runs->mark_count;
    if (!count)
        return NUMBER_READ;
    char last = runs->marks[count - 1];
    bool could_group = groups_thousands(runs, count);
    if (last == ' ')
        return could_group ? NUMBER_READ : NUMBER_BAD;
    /* 10.907.744 is also what a spreadsheet that expects decimal commas makes of 10.907744. */
    if (could_group && (count > 1 || (*decimal_mark && last != *decimal_mark)))
        return style.may_be_whole ? NUMBER_READ : NUMBER_AMBIGUOUS;
    if (count > 1 && (last == runs->marks[0] || !groups_thousands(runs, count - 1)))
        return NUMBER_BAD;
    if (!*decimal_mark)
        *decimal_mark = last;
    *decimals = runs->lengths[count];
    return NUMBER_READ;
}

static __attribute__((noinline)) enum number_status parse_unusual(struct span cell, struct number_style style,
                                                                  char *decimal_mark, int64_t *value) {
    if (is_absent(cell))
        return NUMBER_ABSENT;
    int exponent = 0;
    int decimals = 0;
    struct runs runs = {.digit_count = 0};
    if (cell.length > MAX_NUMBER_BYTES || !take_exponent(&cell, &exponent) || !find_runs(cell, &runs))
        return NUMBER_BAD;
    enum number_status status = count_decimals(&runs, style, decimal_mark, &decimals);
    if (status != NUMBER_READ)
        return status;
    int64_t digits = 0;
    for (int index = 0; index < runs.digit_count; index++) {
        if (digits < 8 * POWERS[MAX_DIGITS - 1])
            digits = digits * 10 + (runs.digits[index] - '0');
        else
            exponent++;
    }
    return scale(digits, exponent + style.decimals - decimals, value);
}

enum number_status parse_number(struct span cell, struct number_style style, char *decimal_mark, int64_t *value) {
    /* Nearly every cell is a few digits around the file's own mark. */
    if (cell.length > MAX_DIGITS || !cell.length || !is_digit(*cell.text))
        return parse_unusual(cell, style, decimal_mark, value);
    const char *text = cell.text;
    const char *end = text + cell.length;
    int64_t digits = 0;
    int decimals = 0;
    for (; text < end && is_digit(*text); text++)
        digits = digits * 10 + (*text - '0');
    if (text < end && *decimal_mark && *text == *decimal_mark) {
        decimals = (int)(end - ++text);
        for (; text < end && is_digit(*text); text++)
            digits = digits * 10 + (*text - '0');
    }
    return text == end ? scale(digits, style.decimals - decimals, value)
                       : parse_unusual(cell, style, decimal_mark, value);
}
