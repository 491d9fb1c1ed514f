/* The layout of a recording, as docs/format.md specifies it. The encoder and the decoder share these tables. */
#pragma once

#include <stddef.h>

#include "model/entry.h"

#define FILE_MAGIC "\x89JUDDER\n"
#define CHUNK_MARKER "\xF5jdchunk"

enum {
    FORMAT_VERSION = 1,
    KNOWN_FEATURES = 0,
    MAGIC_BYTES = 8,
    FILE_HEADER_BYTES = MAGIC_BYTES + 8,   /* then the version and the required features */
    CHUNK_HEADER_BYTES = MAGIC_BYTES + 12, /* then the size, the segment's number and a check on those two */
    CHUNK_MAX_BYTES = 4 << 20,             /* packed or not */
    SEGMENT_MAX_IDS = 1 << 22,             /* of names, of locations and of stacks */
    MAX_NUMBERS = 8192,
};

enum field_kind {
    FIELD_END,
    FIELD_UNSIGNED, /* of any size */
    FIELD_BOOLEAN,
    FIELD_DURATION,
    FIELD_EARLIER, /* a time, stored as how long before the entry's time it is */
    FIELD_DOUBLE,
    FIELD_NAME,
    FIELD_OPTIONAL_NAME, /* null, not "", when absent */
    FIELD_STACK,
    FIELD_OPS,
    FIELD_NUMBERS,
};

struct field {
    uint8_t kind, size;
    uint16_t offset; /* in struct entry */
};

/* By entry type, in stored order, up to a FIELD_END. Null for the types that define ids. */
extern const struct field *const ENTRY_FIELDS[ENTRY_TYPES];

static inline void put_u32(uint8_t *bytes, uint32_t value) {
    for (int index = 0; index < 4; index++)
        bytes[index] = (uint8_t)(value >> 8 * index);
}

static inline uint32_t get_u32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline uint32_t chunk_check(uint32_t size, uint32_t segment) {
    return ~(size + segment * 0x9E3779B1u);
}
