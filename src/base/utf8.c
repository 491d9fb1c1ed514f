#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *character) {
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        *character = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7Fu >> length);
    for (size_t at = 1; at < length; at++) {
        if ((bytes[at] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[at] & 0x3Fu);
    }
    if (value < SMALLEST[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return length;
}

bool utf8_is_valid(const char *text) {
    uint32_t character;
    for (size_t length = 1; length && *text; text += length)
        length = utf8_decode(text, &character);
    return !*text;
}

void utf8_repair(char *text) {
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (length)
            text += length;
        else
            *text++ = '?';
    }
}

static bool changes_direction(uint32_t character) {
    return (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

static bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character < 0xA0);
}

bool utf8_is_inert(uint32_t character) {
    return !is_control(character) && !changes_direction(character);
}

char *utf8_escape(const char *text, char *escaped) {
    char *end = escaped;
    while (*text) {
        uint32_t character = (unsigned char)*text;
        size_t length = utf8_decode(text, &character);
        if (length && utf8_is_inert(character))
            end = mempcpy(end, text, length);
        else
            end += sprintf(end, character <= 0xFF ? "\\x%02x" : "\\u%04x", character);
        text += length ? length : 1;
    }
    *end = '\0';
    return escaped;
}
