/* Reads a runtime's memory without trusting any pointer in it. One walk can then serve in the process, where `read` is
 * jd_read_own_memory, and in the recorder. It needs libc alone and allocates nothing. */
#pragma once

#include "wire/runtime.h"

struct jd_memory {
    jd_memory_reader *read;
    void *context; /* for `read` */
    bool failed;   /* a read has failed; all later reads fail too, so a walk need check only before it uses a result */
};

static inline bool jd_memory_copy(struct jd_memory *memory, uint64_t address, void *to, size_t size) {
    memory->failed = memory->failed || !memory->read(memory->context, address, to, size);
    return !memory->failed;
}

/* An unsigned number of up to 8 bytes, or 0 after a failure. Every machine that judder runs on is little-endian. */
static inline uint64_t jd_memory_number(struct jd_memory *memory, uint64_t address, size_t size) {
    uint64_t value = 0;
    return size <= sizeof value && jd_memory_copy(memory, address, &value, size) ? value : 0;
}

static inline uint8_t jd_memory_u8(struct jd_memory *memory, uint64_t address) {
    return (uint8_t)jd_memory_number(memory, address, sizeof(uint8_t));
}

static inline uint16_t jd_memory_u16(struct jd_memory *memory, uint64_t address) {
    return (uint16_t)jd_memory_number(memory, address, sizeof(uint16_t));
}

static inline uint32_t jd_memory_u32(struct jd_memory *memory, uint64_t address) {
    return (uint32_t)jd_memory_number(memory, address, sizeof(uint32_t));
}

static inline uint64_t jd_memory_u64(struct jd_memory *memory, uint64_t address) {
    return jd_memory_number(memory, address, sizeof(uint64_t));
}

/* A string that ends with a zero byte, cut to fit. `capacity` is at least 1. */
static inline void jd_memory_text(struct jd_memory *memory, uint64_t address, char *text, size_t capacity) {
    size_t length = 0;
    while (length + 1 < capacity && (text[length] = (char)jd_memory_u8(memory, address + length)))
        length++;
    text[length] = '\0';
}
