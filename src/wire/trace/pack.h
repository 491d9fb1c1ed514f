/* Copies printf's arguments into words of 64 bits, from which wire/trace/render.h makes the text later.
 *
 * A number or a star is one word, and a long double two. Text is its length and then its bytes, padded with zeros to
 * whole words. docs/format.md has the details.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { JD_MAX_TRACE_WORDS = 256 };

/* In place of a length, for a null pointer. */
#define JD_NULL_TEXT UINT64_MAX

enum jd_format_kind { JD_FORMAT_REFUSED, JD_FORMAT_INTEGERS, JD_FORMAT_MIXED };

/* JD_FORMAT_INTEGERS if each word is just an argument converted to uint64_t. */
enum jd_format_kind jd_format_kind(const char *format);

/* Returns how many words it wrote. Text that does not fit is cut, and ends in "...". It stops at a refused conversion,
 * whose argument it never touches. `error` is the errno for %m. */
size_t jd_pack(uint64_t words[JD_MAX_TRACE_WORDS], const char *format, va_list *values, int error);

/* The same for arguments that are all integers, each widened to a word. It stops where the format wants anything else.
 */
size_t jd_pack_integers(uint64_t words[JD_MAX_TRACE_WORDS], const char *format, const uint64_t *integers, size_t count,
                        int error);
