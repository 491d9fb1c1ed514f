/* Keeps other people's text valid and inert. The C library's mbrtowc would depend on the user's locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the length of the character at `text`, or 0 if the bytes there are invalid. */
size_t utf8_decode(const char *text, uint32_t *character);

bool utf8_is_valid(const char *text);

/* Replaces each byte that is no part of a character with '?'. */
void utf8_repair(char *text);

/* False for a character that a terminal could act on: a control, or a change of writing direction. */
bool utf8_is_inert(uint32_t character);

#define UTF8_ESCAPED_SIZE(length) (4 * (length) + 1)

/* Copies `text` with invalid bytes, and characters that are not inert, spelt \xNN or \uNNNN. Returns `escaped`. */
char *utf8_escape(const char *text, char *escaped);
