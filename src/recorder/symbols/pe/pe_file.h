/* A Windows executable or library in the Portable Executable format, for x86-64 or 32-bit x86. Its addresses count from
 * the image's base (RVAs). It is read and never mapped, and no field is trusted. */
#pragma once

#include "base/array.h"
#include "recorder/symbols/code/binary_file.h"

enum { PE_MACHINE_I386 = 0x14C, PE_MACHINE_AMD64 = 0x8664, PE_MAGIC_32BIT = 0x10B, PE_MAGIC_64BIT = 0x20B };

/* It is followed by the optional header, and that by the sections' headers. */
struct pe_header {
    char signature[4];
    uint16_t machine, section_count;
    uint32_t time, symbols_offset, symbol_count;
    uint16_t optional_header_bytes, flags;
};

struct pe_section_header {
    char name[8];
    uint32_t size, address, stored_size, offset, unused[3], flags;
};

enum pe_directory { PE_EXPORTS = 0, PE_FUNCTIONS = 3, PE_DEBUG = 6, PE_DIRECTORIES = 7 };

struct pe_extent {
    uint32_t address, size;
};

struct pe_section {
    char name[24];
    struct segment stored; /* the part that the file holds */
    struct segment rest;   /* the whole, for a place that cannot be read: zero-filled, packed or encrypted */
    bool is_encrypted;
};

struct pe_file {
    const struct binary *binary;
    bool is_32bit, is_part_of_wine;
    uint64_t image_base; /* that the linker assumed, and so the debug information does */
    uint32_t entry_point;
    uint64_t symbols_offset, strings_offset; /* of the COFF symbol table, and of the long names after it */
    uint32_t symbol_count;
    struct pe_extent directories[PE_DIRECTORIES];
    ARRAY(struct pe_section) sections;
};

bool pe_file_open(struct pe_file *file, const struct binary *binary);
void pe_file_close(struct pe_file *file);

const struct pe_section *pe_section_named(const struct pe_file *file, const char *name);
const struct segment *pe_segment_at(const struct pe_file *file, uint64_t address);

/* As segment_read. */
size_t pe_read_some(const struct pe_file *file, uint64_t address, void *buffer, size_t size);

static inline bool pe_read(const struct pe_file *file, uint64_t address, void *buffer, size_t size) {
    return pe_read_some(file, address, buffer, size) == size;
}

/* Reads a string at an offset in the file, cut to fit. It is "" if there is none. */
void pe_read_text(const struct pe_file *file, uint64_t offset, char *text, size_t capacity);

/* Fields are little-endian, as on every processor that judder runs on, and need not be aligned. */
static inline uint32_t pe_u32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t pe_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}
