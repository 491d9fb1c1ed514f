/* Just enough UTF-8 to keep other people's text valid and inert. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Returns the length of the character at `text`, or 0 if the bytes there are not one. */
size_t utf8_decode(const char *text, uint32_t *character);

/* Replaces each byte that is no part of a character with '?'. */
void utf8_repair(char *text);

/* False for what could steer a terminal: controls, and changes of direction. */
bool utf8_is_inert(uint32_t character);

/* Writes `text` with whatever could steer a terminal (controls, changes of direction) spelt out as escapes. */
void utf8_print_inert(FILE *out, const char *text);
