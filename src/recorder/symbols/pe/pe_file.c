#include "recorder/symbols/pe/pe_file.h"

enum {
    FILE_IS_LIBRARY = 0x2000,
    SECTION_IS_CODE = 0x20,
    SECTION_IS_EXECUTABLE = 0x20000000,
    SYMBOL_BYTES = 18,
    MOST_SECTIONS = 96, /* as many as Windows loads */
    SECTOR_BYTES = 512,
};

void pe_read_text(const struct pe_file *file, uint64_t offset, char *text, size_t capacity) {
    uint64_t left = offset < file->binary->size ? file->binary->size - offset : 0;
    size_t size = left < capacity - 1 ? (size_t)left : capacity - 1;
    text[binary_read(file->binary, offset, text, size) ? size : 0] = '\0';
}

/* Copy protection, such as Steam's, encrypts the code in the file and leaves the tables as they are. Machine code has
 * some bytes that are far more common than others. */
static bool is_encrypted(const struct pe_file *file, const struct segment *code) {
    enum { SAMPLE_BYTES = 4096, MOST_BY_CHANCE = 3 * SAMPLE_BYTES / 256, SAMPLES = 3 };
    uint8_t sample[SAMPLE_BYTES];
    for (uint64_t index = 0; index < SAMPLES; index++) {
        uint16_t counts[256] = {0};
        uint64_t address = code->address + (code->size - sizeof sample) / SAMPLES * index;
        if (code->size < sizeof sample || segment_read(file->binary, code, address, sample, sizeof sample) == 0)
            return false;
        for (size_t at = 0; at < sizeof sample; at++)
            if (++counts[sample[at]] > MOST_BY_CHANCE)
                return false;
    }
    return true;
}

static void add_section(struct pe_file *file, const struct pe_section_header *header) {
    bool is_code = header->flags & (SECTION_IS_CODE | SECTION_IS_EXECUTABLE);
    uint64_t size = header->size ? header->size : header->stored_size;
    uint64_t stored_size = !header->offset ? 0 : header->stored_size < size ? header->stored_size : size;
    /* The loader rounds the offset down, unless the file is mapped as it is. */
    uint64_t offset = header->offset == header->address ? header->offset : header->offset / SECTOR_BYTES * SECTOR_BYTES;
    struct pe_section section = {.stored = {header->address, offset, stored_size, is_code},
                                 .rest = {header->address, file->binary->size, size, is_code}};
    memcpy(section.name, header->name, sizeof header->name);
    if (section.name[0] == '/' && file->symbols_offset) /* a long name, by its offset in decimal */
        pe_read_text(file, file->strings_offset + strtoul(section.name + 1, NULL, 10), section.name,
                     sizeof section.name);
    section.is_encrypted = is_code && is_encrypted(file, &section.stored);
    ARRAY_PUSH(file->sections, section);
}

static bool read_optional_header(struct pe_file *file, uint64_t offset, size_t size) {
    enum { ENTRY_POINT = 16, BASE_32BIT = 28, BASE_64BIT = 24, DIRECTORIES_32BIT = 96, DIRECTORIES_64BIT = 112 };
    uint8_t header[DIRECTORIES_64BIT + sizeof file->directories] = {0};
    if (!binary_read(file->binary, offset, header, size < sizeof header ? size : sizeof header) ||
        pe_u16(header) != (file->is_32bit ? PE_MAGIC_32BIT : PE_MAGIC_64BIT))
        return false;
    file->entry_point = pe_u32(header + ENTRY_POINT);
    memcpy(&file->image_base, header + (file->is_32bit ? BASE_32BIT : BASE_64BIT), file->is_32bit ? 4 : 8);
    const uint8_t *directories = header + (file->is_32bit ? DIRECTORIES_32BIT : DIRECTORIES_64BIT);
    uint32_t count = pe_u32(directories - 4);
    memcpy(file->directories, directories,
           (count < PE_DIRECTORIES ? count : PE_DIRECTORIES) * sizeof(struct pe_extent));
    return true;
}

bool pe_file_open(struct pe_file *file, const struct binary *binary) {
    static const char WINE_MARK[] = "Wine builtin DLL";
    enum { HEADER_OFFSET = 0x3C, WINE_MARK_OFFSET = 0x40 };
    *file = (struct pe_file){binary, .sections = {0}};
    uint8_t start[WINE_MARK_OFFSET + sizeof WINE_MARK];
    struct pe_header header;
    if (!binary_read(binary, 0, start, sizeof start) || memcmp(start, "MZ", 2) != 0)
        return false;
    uint64_t offset = pe_u32(start + HEADER_OFFSET);
    if (!binary_read(binary, offset, &header, sizeof header) || memcmp(header.signature, "PE\0", 4) != 0 ||
        (header.machine != PE_MACHINE_I386 && header.machine != PE_MACHINE_AMD64) ||
        header.section_count > MOST_SECTIONS)
        return false;
    file->is_32bit = header.machine == PE_MACHINE_I386;
    file->is_part_of_wine =
        header.flags & FILE_IS_LIBRARY && !memcmp(start + WINE_MARK_OFFSET, WINE_MARK, sizeof WINE_MARK);
    file->strings_offset = header.symbols_offset + (uint64_t)header.symbol_count * SYMBOL_BYTES;
    if (header.symbols_offset && file->strings_offset <= binary->size) {
        file->symbols_offset = header.symbols_offset;
        file->symbol_count = header.symbol_count;
    }

    struct pe_section_header sections[MOST_SECTIONS];
    offset += sizeof header;
    if (!read_optional_header(file, offset, header.optional_header_bytes) ||
        !binary_read(binary, offset + header.optional_header_bytes, sections, header.section_count * sizeof *sections))
        return false;
    for (size_t index = 0; index < header.section_count; index++)
        add_section(file, &sections[index]);
    return true;
}

void pe_file_close(struct pe_file *file) {
    ARRAY_FREE(file->sections);
}

const struct pe_section *pe_section_named(const struct pe_file *file, const char *name) {
    ARRAY_EACH (section, file->sections)
        if (!strcmp(section->name, name) && section->stored.size)
            return section;
    return NULL;
}

const struct segment *pe_segment_at(const struct pe_file *file, uint64_t address) {
    ARRAY_EACH (section, file->sections) {
        uint64_t within = address - section->rest.address;
        if (within < section->rest.size)
            return within < section->stored.size && !section->is_encrypted ? &section->stored : &section->rest;
    }
    return NULL;
}

size_t pe_read_some(const struct pe_file *file, uint64_t address, void *buffer, size_t size) {
    return segment_read(file->binary, pe_segment_at(file, address), address, buffer, size);
}
