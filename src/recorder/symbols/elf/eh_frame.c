#include "recorder/symbols/elf/eh_frame.h"

#include <dwarf.h>

#include "base/memory.h"

/* .eh_frame_hdr, in the one encoding that linkers write. */
struct index_header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames; /* .eh_frame, from this field */
    uint32_t count;
};

/* Both count from the header. */
struct index_entry {
    int32_t function, description;
};

/* The beginning of a frame description entry, in the usual encoding. */
struct description {
    uint32_t length, common_entry;
    int32_t function; /* from this field */
    uint32_t function_size;
};

static uint64_t displace(uint64_t address, int32_t distance) {
    return address + (uint64_t)(int64_t)distance;
}

static bool read_header(const struct elf_file *file, struct index_header *header) {
    const struct segment *index = &file->frame_index;
    return index->size >= sizeof *header && binary_read(file->binary, index->offset, header, sizeof *header) &&
           header->version == 1 && header->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           header->count_encoding == DW_EH_PE_udata4 &&
           header->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
           header->count <= (index->size - sizeof *header) / sizeof(struct index_entry);
}

static bool read_entries(const struct elf_file *file, uint64_t first, struct index_entry *entries, size_t count) {
    uint64_t offset = file->frame_index.offset + sizeof(struct index_header) + first * sizeof *entries;
    return binary_read(file->binary, offset, entries, count * sizeof *entries);
}

/* The last entry that begins at or before the address. A read costs two system calls, so the end of the search is done
 * on one page. */
static bool find_entry(const struct elf_file *file, uint64_t address, struct index_entry *found) {
    struct index_entry page[512];
    struct index_header header;
    if (!read_header(file, &header))
        return false;
    uint64_t first = 0, end = header.count;
    while (end - first > sizeof page / sizeof *page) {
        uint64_t middle = (first + end) / 2;
        if (!read_entries(file, middle, page, 1))
            return false;
        if (displace(file->frame_index.address, page->function) <= address)
            first = middle;
        else
            end = middle;
    }
    size_t count = (size_t)(end - first);
    if (!read_entries(file, first, page, count))
        return false;
    while (count && displace(file->frame_index.address, page[count - 1].function) > address)
        count--;
    if (count)
        *found = page[count - 1];
    return count;
}

bool eh_frame_function_start(const struct elf_file *file, uint64_t address, uint64_t *start) {
    const struct segment *index = &file->frame_index;
    struct index_entry found;
    if (!find_entry(file, address, &found))
        return false;

    /* The index has no sizes, and the address may lie in code with no tables that follows the function. */
    uint64_t function = displace(index->address, found.function);
    uint64_t place = displace(index->address, found.description);
    struct description description;
    if (elf_file_read(file, place, &description, sizeof description) != sizeof description ||
        displace(place + offsetof(struct description, function), description.function) != function ||
        address - function >= description.function_size)
        return false;
    *start = function;
    return true;
}

/* Finds the span that holds both the index and the tables. */
static bool find_span(const struct elf_file *file, struct segment *span) {
    const struct segment *index = &file->frame_index;
    const struct segment *segment = elf_file_segment(file, index->address);
    struct index_header header;
    if (!segment || !read_header(file, &header))
        return false;
    uint64_t frames = displace(index->address + offsetof(struct index_header, frames), header.frames);
    if (elf_file_segment(file, frames) != segment)
        return false;

    GElf_Shdr section;
    uint64_t limit = segment->address + segment->size;
    uint64_t end = elf_file_section(file, ".eh_frame", &section) ? frames + section.sh_size : limit;
    if (end < index->address + index->size)
        end = index->address + index->size;
    span->address = frames < index->address ? frames : index->address;
    span->size = end - span->address;
    return frames < end && span->address < end && end <= limit;
}

/* Given the file itself, libdw ignores an index that comes after the tables (gold puts it there) and keeps every entry
 * that it passes instead; with no section headers, it loads the whole file. So it gets an ELF image of the span alone.
 */
static void load_excerpt(struct eh_frame *tables, const struct elf_file *file, const struct segment *span) {
    struct excerpt {
        Elf64_Ehdr header;
        Elf64_Phdr index;
        uint8_t span[];
    };
    enum { PADDING = 16 }; /* libdw can read an operand past the end of corrupt tables */
    size_t size = sizeof(struct excerpt) + (size_t)span->size;
    struct excerpt *excerpt = tables->excerpt_bytes = allocate(size + PADDING);
    excerpt->header = (Elf64_Ehdr){
        .e_type = ET_DYN,
        .e_machine = file->header.e_machine,
        .e_version = EV_CURRENT,
        .e_phoff = offsetof(struct excerpt, index),
        .e_ehsize = sizeof excerpt->header,
        .e_phentsize = sizeof excerpt->index,
        .e_phnum = 1,
    };
    memcpy(excerpt->header.e_ident, file->header.e_ident, EI_NIDENT);
    excerpt->index = (Elf64_Phdr){
        .p_type = PT_GNU_EH_FRAME,
        .p_offset = sizeof *excerpt + (file->frame_index.address - span->address),
        .p_vaddr = file->frame_index.address,
        .p_filesz = file->frame_index.size,
    };
    if (elf_file_read(file, span->address, excerpt->span, (size_t)span->size) == span->size)
        tables->excerpt = elf_memory(tables->excerpt_bytes, size);
}

void eh_frame_load(struct eh_frame *tables, const struct elf_file *file) {
    *tables = (struct eh_frame){0};
    struct segment span;
    GElf_Shdr section;
    if (file->header.e_ident[EI_CLASS] == ELFCLASS64 && find_span(file, &span)) {
        load_excerpt(tables, file, &span);
        tables->cfi = tables->excerpt ? dwarf_getcfi_elf(tables->excerpt) : NULL;
    } else if (elf_file_section(file, ".eh_frame", &section)) {
        tables->cfi = dwarf_getcfi_elf(file->elf);
    }
    if (!tables->cfi || !binary_unchanged(file->binary))
        eh_frame_free(tables);
}

void eh_frame_free(struct eh_frame *tables) {
    if (tables->cfi)
        dwarf_cfi_end(tables->cfi);
    elf_end(tables->excerpt);
    free(tables->excerpt_bytes);
    *tables = (struct eh_frame){0};
}
