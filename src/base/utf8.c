#include "base/utf8.h"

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

void utf8_print_inert(FILE *out, const char *text) {
    while (*text) {
        uint32_t character = 0;
        size_t length = utf8_decode(text, &character);
        if (!length)
            fprintf(out, "\\x%02x", (unsigned char)*text);
        else if (is_control(character))
            fprintf(out, "\\x%02x", character);
        else if (changes_direction(character))
            fprintf(out, "\\u%04x", character);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
}
