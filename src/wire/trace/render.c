#include "wire/trace/render.h"

#include <langinfo.h>
#include <stdio.h>
#include <string.h>

#include "wire/trace/conversion.h"
#include "wire/trace/decimal.h"
#include "wire/trace/pack.h"

struct renderer {
    char *text;
    size_t length; /* JD_MESSAGE_BYTES once something has been cut */
    const uint64_t *words;
    size_t words_left;
};

static size_t reserve(struct renderer *renderer, size_t wanted) {
    size_t room = JD_MESSAGE_BYTES - renderer->length;
    size_t length = wanted < room ? wanted : room;
    renderer->length += length;
    return length;
}

static void put(struct renderer *renderer, const char *text, size_t length) {
    char *end = renderer->text + renderer->length;
    memcpy(end, text, reserve(renderer, length));
}

static void put_padded(struct renderer *renderer, const struct jd_conversion *conversion, const char *text,
                       size_t length, char filler) {
    bool left = conversion->flags & JD_FLAG_LEFT;
    if (left)
        put(renderer, text, length);
    if ((size_t)conversion->width > length) {
        char *end = renderer->text + renderer->length;
        memset(end, left ? ' ' : filler, reserve(renderer, (size_t)conversion->width - length));
    }
    if (!left)
        put(renderer, text, length);
}

/* Null if there are not so many. */
static const uint64_t *take(struct renderer *renderer, uint64_t count) {
    if (count > renderer->words_left)
        return NULL;
    renderer->words += count;
    renderer->words_left -= (size_t)count;
    return renderer->words - count;
}

static bool take_stars(struct renderer *renderer, struct jd_conversion *conversion) {
    const uint64_t *word;
    if (conversion->width == JD_FROM_ARGUMENT) {
        if (!(word = take(renderer, 1)))
            return false;
        int64_t width = (int32_t)*word;
        conversion->flags |= width < 0 ? JD_FLAG_LEFT : 0;
        width = width < 0 ? -width : width;
        conversion->width = width < JD_WIDEST ? (int)width : JD_WIDEST;
    }
    if (conversion->precision == JD_FROM_ARGUMENT) {
        if (!(word = take(renderer, 1)))
            return false;
        int32_t precision = (int32_t)*word;
        conversion->precision = precision < 0 ? JD_ABSENT : precision < JD_WIDEST ? precision : JD_WIDEST;
    }
    return true;
}

/* The format that libc sees is built here from known parts, and is never the program's own. */
static void put_through_libc(struct renderer *renderer, const struct jd_conversion *conversion, const char *modifier,
                             ...) {
    char format[sizeof JD_CONVERSION_FLAGS + 10] = "%";
    char *end = format + 1;
    for (unsigned flag = 0; JD_CONVERSION_FLAGS[flag]; flag++)
        if (conversion->flags & 1u << flag)
            *end++ = JD_CONVERSION_FLAGS[flag];
    *stpcpy(stpcpy(end, "*.*"), modifier) = conversion->letter;
    va_list values;
    va_start(values, modifier);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    int length = vsnprintf(renderer->text + renderer->length, JD_MESSAGE_BYTES - renderer->length, format, values);
#pragma GCC diagnostic pop
    va_end(values);
    reserve(renderer, length > 0 ? (size_t)length : 0);
}

/* The usual forms are done here, several times faster than libc does them. */
static void put_integer(struct renderer *renderer, const struct jd_conversion *conversion, uint64_t word) {
    unsigned unused_bits = 64 - 8 * conversion->bytes;
    bool is_signed = conversion->argument == JD_ARGUMENT_SIGNED;
    word <<= unused_bits;
    word = is_signed ? (uint64_t)((int64_t)word >> unused_bits) : word >> unused_bits;
    bool negative = is_signed && (int64_t)word < 0;
    unsigned simple_flags = JD_FLAG_LEFT | (negative ? 0 : JD_FLAG_ZEROS);
    if (conversion->flags & ~simple_flags || conversion->precision != JD_ABSENT || conversion->letter == 'o') {
        put_through_libc(renderer, conversion, "ll", conversion->width, conversion->precision, (long long)word);
        return;
    }
    bool is_hex = conversion->letter == 'x' || conversion->letter == 'X';
    const char *symbols = conversion->letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = negative ? -word : word;
    do {
        *--first = symbols[is_hex ? rest % 16 : rest % 10];
        rest = is_hex ? rest / 16 : rest / 10;
    } while (rest);
    if (negative)
        *--first = '-';
    put_padded(renderer, conversion, first, (size_t)(digits + sizeof digits - first),
               conversion->flags & JD_FLAG_ZEROS ? '0' : ' ');
}

/* A plain %f, where one multiplication settles its digits; false for any other. The range is tested on the bits, so
 * that a NaN cannot spring a trap that the program has set. */
static bool put_fixed(struct renderer *renderer, const struct jd_conversion *conversion, uint64_t bits) {
    static const uint32_t SCALES[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
    enum { MOST_DECIMALS = 6 };
    int decimals = conversion->precision == JD_ABSENT ? MOST_DECIMALS : conversion->precision;
    uint64_t magnitude = bits & INT64_MAX;
    int exponent = (int)(magnitude >> 52) - 1023;
    const char *point = nl_langinfo(RADIXCHAR);
    if (conversion->letter != 'f' || conversion->flags & ~(unsigned)JD_FLAG_LEFT || decimals > MOST_DECIMALS ||
        (magnitude && (exponent < -64 || exponent >= 20)) || strlen(point) != 1)
        return false;
    double scaled;
    memcpy(&scaled, &magnitude, sizeof scaled);
    scaled *= SCALES[decimals]; /* under 2^40, and so wrong by under 2^-12 */
    int64_t units = (int64_t)scaled;
    double rest = scaled - (double)units;
    if (rest > 0.499 && rest < 0.501)
        return false;
    units += rest > 0.5;
    char digits[2 * JD_DECIMAL_BYTES];
    char *first = digits + sizeof digits;
    if (decimals) {
        /* The leading 1 keeps the zeros after it, and gives its place to the point. */
        first = jd_prepend_decimal(first, SCALES[decimals] + (uint32_t)(units % SCALES[decimals]));
        *first = *point;
    }
    first = jd_prepend_decimal(first, (uint32_t)(units / SCALES[decimals]));
    if (bits != magnitude)
        *--first = '-';
    put_padded(renderer, conversion, first, (size_t)(digits + sizeof digits - first), ' ');
    return true;
}

static bool put_text(struct renderer *renderer, const struct jd_conversion *conversion, uint64_t length) {
    if (length == JD_NULL_TEXT) {
        bool fits = conversion->precision == JD_ABSENT || (size_t)conversion->precision >= strlen("(null)");
        put_padded(renderer, conversion, "(null)", fits ? strlen("(null)") : 0, ' ');
        return true;
    }
    const uint64_t *text = take(renderer, length / 8 + (length % 8 != 0));
    if (text)
        put_padded(renderer, conversion, (const char *)text, (size_t)length, ' ');
    return text != NULL;
}

static bool put_conversion(struct renderer *renderer, struct jd_conversion *conversion) {
    if (!take_stars(renderer, conversion))
        return false;
    if (conversion->argument == JD_ARGUMENT_NONE) {
        put(renderer, "%", 1);
        return true;
    }
    const uint64_t *word = take(renderer, conversion->argument == JD_ARGUMENT_LONG_DOUBLE ? 2 : 1);
    if (!word)
        return false;
    double real;
    long double long_real;
    switch (conversion->argument) {
    case JD_ARGUMENT_SIGNED:
    case JD_ARGUMENT_UNSIGNED:
        put_integer(renderer, conversion, *word);
        return true;
    case JD_ARGUMENT_CHARACTER:
        put_padded(renderer, conversion, &(char){(char)*word}, 1, ' ');
        return true;
    case JD_ARGUMENT_POINTER:
        put_through_libc(renderer, conversion, "", conversion->width, conversion->precision, (void *)(uintptr_t)*word);
        return true;
    case JD_ARGUMENT_DOUBLE:
        memcpy(&real, word, sizeof real);
        if (!put_fixed(renderer, conversion, *word))
            put_through_libc(renderer, conversion, "", conversion->width, conversion->precision, real);
        return true;
    case JD_ARGUMENT_LONG_DOUBLE:
        memcpy(&long_real, word, sizeof long_real);
        put_through_libc(renderer, conversion, "L", conversion->width, conversion->precision, long_real);
        return true;
    default:
        return put_text(renderer, conversion, *word);
    }
}

/* A plain %d or %u. */
static inline char *put_number(char *end, char letter, uint32_t value) {
    bool negative = letter == 'd' && (int32_t)value < 0;
    *end = '-';
    return jd_put_decimal(end + negative, negative ? -value : value);
}

/* Plain text, and the conversions that most lines are made of, for as long as there is room to spare. Returns the rest
 * of the format. */
static const char *put_commonest(struct renderer *renderer, const char *format) {
    const uint64_t *word = renderer->words;
    const uint64_t *words_end = word ? word + renderer->words_left : NULL;
    char *end = renderer->text + renderer->length;
    const char *limit = renderer->text + JD_MESSAGE_BYTES - JD_DECIMAL_BYTES - 1;
    while (end < limit && *format) {
        if (*format != '%') {
            *end++ = *format++;
        } else if (word != words_end && (format[1] == 'd' || format[1] == 'u')) {
            end = put_number(end, format[1], (uint32_t)*word++);
            format += 2;
        } else if (word != words_end && format[1] == 's' && *word < (uint64_t)(limit - end) &&
                   (*word + 7) / 8 < (uint64_t)(words_end - word)) {
            end = mempcpy(end, word + 1, (size_t)*word);
            word += 1 + (*word + 7) / 8;
            format += 2;
        } else {
            break;
        }
    }
    renderer->length = (size_t)(end - renderer->text);
    renderer->words = word;
    renderer->words_left = word ? (size_t)(words_end - word) : 0;
    return format;
}

size_t jd_render(char text[JD_MESSAGE_BYTES], const char *format, const uint64_t *words, size_t count) {
    struct renderer renderer = {text, 0, words, count};
    while (renderer.length < JD_MESSAGE_BYTES) {
        format = put_commonest(&renderer, format);
        if (!*format)
            break;
        const char *percent = jd_next_conversion(format);
        put(&renderer, format, (size_t)(percent - format));
        if (!*percent)
            break;
        struct jd_conversion conversion;
        format = jd_conversion_read(percent + 1, &conversion);
        bool refused = conversion.argument == JD_ARGUMENT_REFUSED;
        if (refused || !put_conversion(&renderer, &conversion)) {
            const char *remark = refused ? "(refused: " : "(no value: ";
            put(&renderer, remark, strlen(remark));
            put(&renderer, percent, (size_t)(format - percent));
            put(&renderer, ")", 1);
            break;
        }
    }
    if (renderer.length == JD_MESSAGE_BYTES)
        memset(text + --renderer.length - 3, '.', 3);
    text[renderer.length] = '\0';
    return renderer.length;
}

static inline __attribute__((always_inline)) size_t render_simple(char *text, const char *format, va_list *values,
                                                                  uint64_t *words, size_t *word_count) {
    /* Both are well short of where jd_pack would cut a string. */
    const char *limit = text + JD_MESSAGE_BYTES / 4;
    const size_t most_words = JD_MAX_TRACE_WORDS / 2;
    char *end = text;
    size_t count = 0;
    for (char letter; (letter = *format++);) {
        if (letter != '%') {
            *end++ = letter;
        } else if ((letter = *format++) == 'd' || letter == 'u') {
            int value = va_arg(*values, int);
            end = put_number(end, letter, (uint32_t)value);
            if (words)
                words[count++] = (uint64_t)value;
        } else if ((letter == 'l' || letter == 'z') && (*format == 'd' || *format == 'u')) {
            unsigned long value = va_arg(*values, unsigned long);
            if (value > INT32_MAX)
                return 0;
            end = put_number(end, *format++, (uint32_t)value);
            if (words)
                words[count++] = value;
        } else {
            const char *string = letter == 's' ? va_arg(*values, const char *) : NULL;
            if (!string)
                return 0;
            size_t length = strnlen(string, (size_t)(limit - end));
            end = mempcpy(end, string, length);
            if (words) {
                words[count++] = length;
                words[count + length / 8] = 0;
                memcpy(&words[count], string, length);
                count += (length + 7) / 8;
            }
        }
        if (end >= limit || count > most_words)
            return 0;
    }
    *end = '\0';
    *word_count = count;
    return (size_t)(end - text);
}

size_t jd_render_simple(char text[JD_MESSAGE_BYTES], const char *format, va_list *values, uint64_t *words,
                        size_t *word_count) {
    return words ? render_simple(text, format, values, words, word_count)
                 : render_simple(text, format, values, NULL, word_count);
}
