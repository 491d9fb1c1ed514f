#include "runtimes/guile/images.h"

#include <elf.h>
#include <string.h>

/* Guile pads the segments of a file to this, but not those of code that it compiles as it runs. */
enum { FILE_ALIGNMENT = 1 << 16, PAGE_BYTES = 4096, LARGEST_IMAGE_BYTES = 256 << 20 };

static bool is_header_for(struct jd_memory *memory, uint64_t base, uint64_t data) {
    Elf64_Ehdr header;
    if (jd_memory_u32(memory, base) != (ELFMAG0 | ELFMAG1 << 8 | ELFMAG2 << 16 | ELFMAG3 << 24) ||
        !jd_memory_copy(memory, base, &header, sizeof header) || header.e_ident[EI_OSABI] != ELFOSABI_STANDALONE)
        return false;
    Elf64_Phdr segment;
    for (size_t index = 0; index < header.e_phnum; index++)
        if (jd_memory_copy(memory, base + header.e_phoff + index * sizeof segment, &segment, sizeof segment) &&
            segment.p_flags & PF_W && base + segment.p_vaddr == data)
            return true;
    return false;
}

/* Takes the memory by value, since to run into an unreadable page is no failure. */
static uint64_t search_for_header(struct jd_memory memory, uint64_t data, uint64_t step) {
    for (uint64_t base = data - step; data - base < LARGEST_IMAGE_BYTES && !memory.failed; base -= step)
        if (is_header_for(&memory, base, data))
            return base;
    return 0;
}

static void note_section(struct jd_guile_image *image, const char *name, uint64_t start, uint64_t end) {
    if (!strcmp(name, ".rtl-text")) {
        image->text = start;
        image->text_end = end;
    } else if (!strcmp(name, ".symtab")) {
        image->symbols = start;
        image->symbols_end = end;
    } else if (!strcmp(name, ".strtab")) {
        image->names = start;
    } else if (!strcmp(name, ".debug_line")) {
        image->lines = start;
        image->lines_end = end;
    }
}

bool jd_guile_read_image(struct jd_memory *memory, uint64_t data, struct jd_guile_image *image) {
    uint64_t base = data % PAGE_BYTES ? 0 : search_for_header(*memory, data, FILE_ALIGNMENT);
    base = base ? base : search_for_header(*memory, data, JD_GUILE_WORD);
    *image = (struct jd_guile_image){.base = base};
    Elf64_Ehdr header;
    Elf64_Shdr names;
    Elf64_Shdr section;
    if (!base || !jd_memory_copy(memory, base, &header, sizeof header) ||
        !jd_memory_copy(memory, base + header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return false;
    for (size_t index = 0; index < header.e_shnum; index++) {
        char name[16];
        if (!jd_memory_copy(memory, base + header.e_shoff + index * sizeof section, &section, sizeof section))
            return false;
        jd_memory_text(memory, base + names.sh_offset + section.sh_name, name, sizeof name);
        if (section.sh_size < LARGEST_IMAGE_BYTES)
            note_section(image, name, base + section.sh_offset, base + section.sh_offset + section.sh_size);
    }
    return image->text && !memory->failed;
}

/* A program's own code is loaded after Guile's, so the search starts with the newest image. */
bool jd_guile_find_image(struct jd_memory *memory, const struct jd_guile_layout *layout, uint64_t ip,
                         struct jd_guile_image *image) {
    uint32_t count = __atomic_load_n(&layout->image_count, __ATOMIC_ACQUIRE);
    for (uint64_t left = count <= JD_GUILE_MAX_IMAGES ? count : 0; left && !memory->failed; left--) {
        uint64_t entry = layout->images + (left - 1) * sizeof *image;
        if (ip < jd_memory_u64(memory, entry + offsetof(struct jd_guile_image, text_end)) &&
            ip >= jd_memory_u64(memory, entry + offsetof(struct jd_guile_image, text)))
            return jd_memory_copy(memory, entry, image, sizeof *image);
    }
    return false;
}
