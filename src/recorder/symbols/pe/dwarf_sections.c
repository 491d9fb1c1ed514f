#include "recorder/symbols/pe/dwarf_sections.h"

#include "base/memory.h"

enum { MOST_SECTIONS = 12, PADDING = 16 }; /* libdw can read an operand past the end of corrupt tables */

const char *const NAMING_SECTIONS[] = {
    ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets", ".debug_line",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line_str",    NULL};
const char *const UNWINDING_SECTIONS[] = {".eh_frame", ".debug_frame", NULL};

/* The 32-bit class serves for 64-bit code too, since each unit states the size of its addresses. */
struct image {
    Elf32_Ehdr header;
    Elf32_Shdr sections[MOST_SECTIONS];
    char names[MOST_SECTIONS * 24];
};

/* A file with no symbol table has room for only eight letters of a name. */
static const struct pe_section *find_section(const struct pe_file *file, const char *name) {
    const struct pe_section *section = pe_section_named(file, name);
    section = section || strcmp(name, ".eh_frame") != 0 ? section : pe_section_named(file, ".eh_fram");
    return section && section->stored.size <= file->binary->size ? section : NULL;
}

uint64_t dwarf_sections_size(const struct pe_file *file, const char *const *names) {
    uint64_t total = 0;
    for (const char *const *name = names; *name; name++)
        total += find_section(file, *name) ? find_section(file, *name)->stored.size : 0;
    return total;
}

static void add_section(struct image *image, const char *name, Elf32_Shdr section) {
    Elf32_Shdr *names = &image->sections[image->header.e_shstrndx];
    section.sh_name = names->sh_size;
    memcpy(image->names + names->sh_size, name, strlen(name) + 1);
    names->sh_size += (uint32_t)strlen(name) + 1;
    image->sections[image->header.e_shnum++] = section;
}

void *dwarf_sections_open(const struct pe_file *file, const char *const *names, struct elf_file *elf) {
    *elf = (struct elf_file){.binary = file->binary};
    uint64_t total = dwarf_sections_size(file, names);
    if (!total || total > INT32_MAX)
        return NULL;
    struct image *image = allocate(sizeof *image + (size_t)total + (size_t)MOST_SECTIONS * PADDING);
    image->header = (Elf32_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                                 .e_type = ET_EXEC,
                                 .e_machine = file->is_32bit ? EM_386 : EM_X86_64,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(struct image, sections),
                                 .e_ehsize = sizeof image->header,
                                 .e_shentsize = sizeof *image->sections,
                                 .e_shnum = 2,
                                 .e_shstrndx = 1};
    image->sections[1] = (Elf32_Shdr){.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct image, names), .sh_size = 1};
    uint32_t used = sizeof *image;
    for (const char *const *name = names; *name; name++) {
        const struct pe_section *section = find_section(file, *name);
        uint32_t size = section ? (uint32_t)section->stored.size : 0;
        if (!size || !binary_read(file->binary, section->stored.offset, (char *)image + used, size))
            continue;
        add_section(image, *name,
                    (Elf32_Shdr){.sh_type = SHT_PROGBITS,
                                 .sh_addr = (uint32_t)(file->image_base + section->stored.address),
                                 .sh_offset = used,
                                 .sh_size = size,
                                 .sh_addralign = 1});
        used += (size + PADDING) / 8 * 8;
    }
    elf_version(EV_CURRENT);
    elf->elf = elf_memory((char *)image, used);
    if (elf->elf && !gelf_getehdr(elf->elf, &elf->header))
        elf_file_close(elf);
    return image;
}
