#include "wire/trace/pack.h"

#include <float.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "wire/trace/conversion.h"

/* A conversion takes at most two stars and a long double. Text leaves some words for the arguments after it. */
enum { MOST_FIXED_WORDS = 4, SPARE_WORDS = 24, LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

struct packer {
    uint64_t *words;
    size_t count;
    va_list *values;
    const uint64_t *integers; /* if not null, the arguments are these instead */
    size_t integers_left;
};

static uint64_t next_integer(struct packer *packer, size_t bytes) {
    if (!packer->integers)
        return bytes == sizeof(uint64_t) ? va_arg(*packer->values, uint64_t) : (uint64_t)va_arg(*packer->values, int);
    if (!packer->integers_left)
        return 0;
    packer->integers_left--;
    return *packer->integers++;
}

enum jd_format_kind jd_format_kind(const char *format) {
    enum jd_format_kind kind = JD_FORMAT_INTEGERS;
    while ((format = strchr(format, '%'))) {
        struct jd_conversion conversion;
        format = jd_conversion_read(format + 1, &conversion);
        if (conversion.argument == JD_ARGUMENT_REFUSED)
            return JD_FORMAT_REFUSED;
        if (conversion.argument > JD_ARGUMENT_CHARACTER)
            kind = JD_FORMAT_MIXED;
    }
    return kind;
}

static size_t room_for_text(const struct packer *packer) {
    size_t left = JD_MAX_TRACE_WORDS - packer->count - 1;
    return sizeof(uint64_t) * (left > SPARE_WORDS ? left - SPARE_WORDS : 1);
}

/* The text is in place already, after the word for its length. */
static void close_text(struct packer *packer, size_t length) {
    char *text = (char *)&packer->words[packer->count + 1];
    size_t room = room_for_text(packer);
    if (length > room) {
        length = room;
        memset(text + length - 3, '.', 3);
    }
    size_t words = (length + 7) / 8;
    for (size_t index = length; index % 8; index++)
        ((volatile char *)text)[index] = '\0'; /* volatile, or it would become a call of memset */
    packer->words[packer->count] = length;
    packer->count += 1 + words;
}

static void pack_text(struct packer *packer, const char *text, int precision) {
    if (!text) {
        packer->words[packer->count++] = JD_NULL_TEXT;
        return;
    }
    size_t room = room_for_text(packer);
    /* With a precision, the text need not end in a NUL. */
    size_t length = strnlen(text, precision >= 0 && (size_t)precision <= room ? (size_t)precision : room + 1);
    memcpy(&packer->words[packer->count + 1], text, length < room ? length : room);
    close_text(packer, length);
}

/* Only the program knows its locale, so wide text is converted now. */
static void pack_wide_text(struct packer *packer, const wchar_t *wide, int precision) {
    char *text = (char *)&packer->words[packer->count + 1];
    size_t room = room_for_text(packer);
    int length = snprintf(text, room, "%.*ls", precision, wide);
    if (length < 0)
        pack_text(packer, "(bad wide text)", JD_ABSENT);
    else
        close_text(packer, (size_t)length < room ? (size_t)length : room + 1);
}

static void pack_errno(struct packer *packer, const struct jd_conversion *conversion, int error) {
    char reason[128];
    const char *text =
        conversion->flags & JD_FLAG_ALTERNATE ? strerrorname_np(error) : strerror_r(error, reason, sizeof reason);
    if (!text)
        snprintf(reason, sizeof reason, "%d", error);
    pack_text(packer, text ? text : reason, conversion->precision);
}

static void pack_value(struct packer *packer, const struct jd_conversion *conversion, int error) {
    uint64_t *word = &packer->words[packer->count];
    switch (conversion->argument) {
    case JD_ARGUMENT_SIGNED:
    case JD_ARGUMENT_UNSIGNED:
    case JD_ARGUMENT_CHARACTER:
        *word = next_integer(packer, conversion->bytes);
        packer->count++;
        break;
    case JD_ARGUMENT_POINTER:
        *word = (uintptr_t)va_arg(*packer->values, void *);
        packer->count++;
        break;
    case JD_ARGUMENT_DOUBLE:
        memcpy(word, &(double){va_arg(*packer->values, double)}, sizeof(double));
        packer->count++;
        break;
    case JD_ARGUMENT_LONG_DOUBLE:
        word[1] = 0;
        memcpy(word, &(long double){va_arg(*packer->values, long double)}, LONG_DOUBLE_BYTES);
        packer->count += 2;
        break;
    case JD_ARGUMENT_STRING:
        pack_text(packer, va_arg(*packer->values, const char *), conversion->precision);
        break;
    case JD_ARGUMENT_WIDE_STRING:
        pack_wide_text(packer, va_arg(*packer->values, const wchar_t *), conversion->precision);
        break;
    case JD_ARGUMENT_WIDE_CHARACTER:
        pack_wide_text(packer, (const wchar_t[]){(wchar_t)next_integer(packer, sizeof(wint_t)), 0}, JD_ABSENT);
        break;
    case JD_ARGUMENT_ERRNO:
        pack_errno(packer, conversion, error);
        break;
    default:
        break;
    }
}

static int pack_star(struct packer *packer) {
    int amount = (int)next_integer(packer, sizeof(int));
    packer->words[packer->count++] = (uint64_t)amount;
    return amount;
}

static void pack_conversion(struct packer *packer, struct jd_conversion *conversion, int error) {
    if (conversion->width == JD_FROM_ARGUMENT)
        pack_star(packer);
    if (conversion->precision == JD_FROM_ARGUMENT)
        conversion->precision = pack_star(packer);
    pack_value(packer, conversion, error);
}

size_t jd_pack_integers(uint64_t words[JD_MAX_TRACE_WORDS], const char *format, const uint64_t *integers, size_t count,
                        int error) {
    struct packer packer = {words, .integers = integers, .integers_left = count};
    while (packer.count + MOST_FIXED_WORDS <= JD_MAX_TRACE_WORDS && *(format = jd_next_conversion(format))) {
        struct jd_conversion conversion;
        format = jd_conversion_read(format + 1, &conversion);
        if (conversion.argument == JD_ARGUMENT_POINTER)
            conversion.argument = JD_ARGUMENT_UNSIGNED;
        if (conversion.argument == JD_ARGUMENT_REFUSED ||
            (conversion.argument >= JD_ARGUMENT_DOUBLE && conversion.argument <= JD_ARGUMENT_WIDE_STRING))
            break;
        pack_conversion(&packer, &conversion, error);
    }
    return packer.count;
}

size_t jd_pack(uint64_t words[JD_MAX_TRACE_WORDS], const char *format, va_list *values, int error) {
    struct packer packer = {words, .values = values};
    while (packer.count + MOST_FIXED_WORDS <= JD_MAX_TRACE_WORDS && *(format = jd_next_conversion(format))) {
        if (format[1] == 'd' || format[1] == 'u' || format[1] == 's') { /* the commonest need no parsing */
            if (format[1] == 's')
                pack_text(&packer, va_arg(*values, const char *), JD_ABSENT);
            else
                words[packer.count++] = (uint64_t)va_arg(*values, int);
            format += 2;
            continue;
        }
        struct jd_conversion conversion;
        format = jd_conversion_read(format + 1, &conversion);
        if (conversion.argument == JD_ARGUMENT_REFUSED)
            break;
        pack_conversion(&packer, &conversion, error);
    }
    return packer.count;
}
