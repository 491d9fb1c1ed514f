/* One conversion of a printf format, such as %-8.3s. */
#pragma once

#include <stdbool.h>

enum jd_argument {
    JD_ARGUMENT_REFUSED, /* %n, a numbered argument, or whatever printf does not define */
    JD_ARGUMENT_NONE,    /* %% */
    JD_ARGUMENT_SIGNED,
    JD_ARGUMENT_UNSIGNED,
    JD_ARGUMENT_CHARACTER,
    JD_ARGUMENT_POINTER,
    JD_ARGUMENT_DOUBLE,
    JD_ARGUMENT_LONG_DOUBLE,
    /* The rest are stored as text. */
    JD_ARGUMENT_STRING,
    JD_ARGUMENT_WIDE_STRING,
    JD_ARGUMENT_WIDE_CHARACTER,
    JD_ARGUMENT_ERRNO,
};

#define JD_CONVERSION_FLAGS "-+ #0'"

/* A bit for each of those, in order. */
enum { JD_FLAG_LEFT = 1, JD_FLAG_ALTERNATE = 8, JD_FLAG_ZEROS = 16 };

/* No line has room to show the difference that a larger width or precision would make. */
enum { JD_ABSENT = -1, JD_FROM_ARGUMENT = -2, JD_WIDEST = 16384 };

struct jd_conversion {
    enum jd_argument argument;
    unsigned flags;
    int width, precision;
    unsigned bytes; /* of an integer */
    char letter;
};

/* `text` is just after the percent sign. Returns what follows the conversion. */
const char *jd_conversion_read(const char *text, struct jd_conversion *conversion);

/* The same as strchrnul(format, '%'), which is slower over the few bytes that lie between conversions. */
static inline const char *jd_next_conversion(const char *format) {
    while (*format && *format != '%')
        format++;
    return format;
}
