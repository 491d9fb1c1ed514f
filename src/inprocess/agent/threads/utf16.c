#include "inprocess/agent/threads/utf16.h"

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_MASK = 0xFC00 };

void jd_utf16_to_utf8(char *text, size_t capacity, const uint16_t *units, size_t count) {
    static const uint8_t FIRST_BYTE[] = {0, 0xC0, 0xE0, 0xF0};
    size_t length = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t letter = units[at];
        uint32_t kind = letter & SURROGATE_MASK;
        if (kind == HIGH_SURROGATE && at + 1 < count && (units[at + 1] & SURROGATE_MASK) == LOW_SURROGATE)
            letter = 0x10000 + ((letter & 0x3FF) << 10 | (units[++at] & 0x3FFu));
        else if (kind == HIGH_SURROGATE || kind == LOW_SURROGATE)
            letter = '?';
        unsigned more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
        if (length + more + 1 >= capacity)
            break;
        text[length++] = (char)(FIRST_BYTE[more] | letter >> 6 * more);
        while (more--)
            text[length++] = (char)(0x80 | (letter >> 6 * more & 0x3F));
    }
    text[length] = '\0';
}
