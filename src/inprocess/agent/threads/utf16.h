/* Windows and .NET name their threads in UTF-16. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes as many whole characters as fit, and a NUL. Half of a surrogate pair becomes a question mark. */
void jd_utf16_to_utf8(char *text, size_t capacity, const uint16_t *units, size_t count);
