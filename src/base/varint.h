/* Varints (unsigned LEB128): 7 bits a byte, lowest first, with the top bit set in every byte but the last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* Writes at most VARINT_MAX_BYTES, and returns their end. */
static inline uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Writes exactly `size` bytes, so that a larger value can later take the same place. The value must fit. */
static inline void put_padded_varint(uint8_t *at, uint64_t value, size_t size) {
    for (; size > 1; size--, value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
}

/* Reads a varint and moves `*at` past it. Returns false if the varint is cut off by `end`, or is too long. */
static inline bool get_varint(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 7 * VARINT_MAX_BYTES && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Zigzag encoding keeps the varints of small negative numbers short: 0, -1, 1, -2 become 0, 1, 2, 3. */
static inline uint64_t zigzag_encode(int64_t value) {
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static inline int64_t zigzag_decode(uint64_t value) {
    return value & 1 ? -(int64_t)(value >> 1) - 1 : (int64_t)(value >> 1);
}
