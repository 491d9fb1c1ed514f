/* Makes the text of a trace from its format and the words of wire/trace/pack.h. Both may be any bytes at all. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { JD_MESSAGE_BYTES = 2048 };

/* Writes what printf would, with a NUL, and returns its length. Text that does not fit ends in "...". It stops with a
 * remark at a conversion that is refused or has no argument. */
size_t jd_render(char text[JD_MESSAGE_BYTES], const char *format, const uint64_t *words, size_t count);

/* The same straight from a line's arguments, and jd_pack in the same pass unless `words` is null. It takes only a short
 * line of text, %s, %d and %u, and small values with l or z. It returns 0 for any other, with `values` used up. */
size_t jd_render_simple(char text[JD_MESSAGE_BYTES], const char *format, va_list *values, uint64_t *words,
                        size_t *word_count);
