#include "wire/trace/conversion.h"

#include <stddef.h>
#include <string.h>

static const char *read_amount(const char *text, int *amount) {
    if (*text == '*') {
        *amount = JD_FROM_ARGUMENT;
        return text + 1;
    }
    for (*amount = 0; *text >= '0' && *text <= '9'; text++) {
        *amount = *amount * 10 + (*text - '0');
        *amount = *amount < JD_WIDEST ? *amount : JD_WIDEST;
    }
    return text;
}

/* Gives the modifier as one letter, with H for hh and L for ll, or 0 for none. */
static const char *read_modifier(const char *text, char *modifier, unsigned *bytes) {
    bool doubled = (*text == 'h' || *text == 'l') && text[1] == *text;
    *modifier = (char)(!doubled ? *text : *text == 'h' ? 'H' : 'L');
    switch (*text) {
    case 'h':
        *bytes = doubled ? sizeof(char) : sizeof(short);
        break;
    case 'l':
        *bytes = doubled ? 8 : sizeof(long);
        break;
    case 'z':
    case 't':
        *bytes = sizeof(size_t);
        break;
    case 'j':
    case 'q':
    case 'L':
        *bytes = 8;
        break;
    default:
        *modifier = 0;
        *bytes = sizeof(int);
        return text;
    }
    return text + 1 + doubled;
}

static enum jd_argument argument_of(char letter, char modifier) {
    switch (letter) {
    case 'd':
    case 'i':
        return JD_ARGUMENT_SIGNED;
    case 'u':
    case 'x':
    case 'X':
    case 'o':
        return JD_ARGUMENT_UNSIGNED;
    case 's':
        return !modifier ? JD_ARGUMENT_STRING : modifier == 'l' ? JD_ARGUMENT_WIDE_STRING : JD_ARGUMENT_REFUSED;
    case 'c':
        return !modifier ? JD_ARGUMENT_CHARACTER : modifier == 'l' ? JD_ARGUMENT_WIDE_CHARACTER : JD_ARGUMENT_REFUSED;
    case 'p':
        return JD_ARGUMENT_POINTER;
    case 'm':
        return JD_ARGUMENT_ERRNO;
    case '%':
        return JD_ARGUMENT_NONE;
    default:
        if (!letter || !strchr("fFeEgGaA", letter) || (modifier && modifier != 'l' && modifier != 'L'))
            return JD_ARGUMENT_REFUSED;
        return modifier == 'L' ? JD_ARGUMENT_LONG_DOUBLE : JD_ARGUMENT_DOUBLE;
    }
}

const char *jd_conversion_read(const char *text, struct jd_conversion *conversion) {
    static const char FLAGS[] = JD_CONVERSION_FLAGS;
    *conversion = (struct jd_conversion){.precision = JD_ABSENT};
    /* No flag comes after '0' in ASCII, which spares most conversions the search. */
    for (const char *flag; *text && *text <= '0' && (flag = strchr(FLAGS, *text)); text++)
        conversion->flags |= 1u << (flag - FLAGS);
    text = read_amount(text, &conversion->width);
    if (*text == '.')
        text = read_amount(text + 1, &conversion->precision);
    char modifier;
    text = read_modifier(text, &modifier, &conversion->bytes);
    conversion->letter = *text;
    conversion->argument = argument_of(*text, modifier);
    return *text ? text + 1 : text;
}
