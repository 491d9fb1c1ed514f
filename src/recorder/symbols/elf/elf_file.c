#include "recorder/symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>

static size_t read_build_id(Elf *elf, uint8_t build_id[BUILD_ID_MAX]) {
    const void *bytes = NULL;
    ssize_t found = dwelf_elf_gnu_build_id(elf, &bytes);
    if (found <= 0)
        return 0;
    size_t size = found < BUILD_ID_MAX ? (size_t)found : BUILD_ID_MAX;
    memcpy(build_id, bytes, size);
    return size;
}

static bool has_build_id_of(Elf *elf, const struct binary *binary) {
    uint8_t build_id[BUILD_ID_MAX];
    return !binary->build_id_size || (read_build_id(elf, build_id) == binary->build_id_size &&
                                      memcmp(build_id, binary->build_id, binary->build_id_size) == 0);
}

static Elf *open_checked(const struct binary *binary) {
    elf_version(EV_CURRENT);
    if (!binary_unchanged(binary))
        return NULL;
    Elf *elf = elf_begin(binary->fd, ELF_C_READ, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && has_build_id_of(elf, binary))
        return elf;
    elf_end(elf);
    return NULL;
}

static void read_segments(struct elf_file *file) {
    size_t count = 0;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return;
    GElf_Phdr header;
    for (int index = 0; (size_t)index < count && gelf_getphdr(file->elf, index, &header); index++) {
        struct segment segment = {header.p_vaddr, header.p_offset, header.p_filesz, (header.p_flags & PF_X) != 0};
        if (segment.size > file->binary->size)
            continue;
        if (header.p_type == PT_LOAD)
            ARRAY_PUSH(file->segments, segment);
        else if (header.p_type == PT_GNU_EH_FRAME)
            file->frame_index = segment;
    }
}

bool elf_file_open(struct elf_file *file, const struct binary *binary) {
    enum { HOST_BYTE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB };
    *file = (struct elf_file){.binary = binary, .elf = open_checked(binary)};
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) || file->header.e_ident[EI_DATA] != HOST_BYTE_ORDER) {
        elf_file_close(file);
        return false;
    }
    read_segments(file);
    return true;
}

void elf_file_close(struct elf_file *file) {
    elf_end(file->elf);
    ARRAY_FREE(file->segments);
    *file = (struct elf_file){.binary = file->binary};
}

const struct segment *elf_file_segment(const struct elf_file *file, uint64_t address) {
    for (size_t index = 0; index < file->segments.count; index++) {
        const struct segment *segment = &file->segments.items[index];
        if (address - segment->address < segment->size)
            return segment;
    }
    return NULL;
}

size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size) {
    return segment_read(file->binary, elf_file_segment(file, address), address, buffer, size);
}

/* Returns "" for a section with no contents or no readable name. */
static const char *describe_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header) {
    size_t names = 0;
    if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || elf_getshdrstrndx(file->elf, &names) != 0)
        return "";
    const char *name = elf_strptr(file->elf, names, header->sh_name);
    return name ? name : "";
}

static Elf_Scn *find_section(const struct elf_file *file, const char *name, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (strcmp(describe_section(file, section, header), name) == 0)
            return section;
    return NULL;
}

bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header) {
    return find_section(file, name, header) != NULL;
}

bool elf_identify(struct binary *binary) {
    struct elf_file file;
    GElf_Shdr section;
    if (!elf_file_open(&file, binary))
        return false;
    binary->build_id_size = read_build_id(file.elf, binary->build_id);
    if (elf_file_section(&file, ".debug_info", &section) || elf_file_section(&file, ".zdebug_info", &section))
        binary->contents = BINARY_WITH_LINES;
    else if (elf_file_section(&file, ".symtab", &section))
        binary->contents = BINARY_WITH_SYMBOLS;
    elf_file_close(&file);
    return true;
}

/* Takes the size from the compression header by hand, because libelf would load the whole section to get at it. */
static uint64_t loaded_size(const struct elf_file *file, const char *name, const GElf_Shdr *header) {
    union {
        Elf32_Chdr elf32;
        Elf64_Chdr elf64;
        uint32_t gnu[3]; /* "ZLIB", then a big-endian 64-bit size */
    } start;
    bool gnu_style = name[1] == 'z';
    if (!(gnu_style || (header->sh_flags & SHF_COMPRESSED)) ||
        !binary_read(file->binary, header->sh_offset, &start, sizeof start))
        return header->sh_size;
    if (gnu_style)
        return (uint64_t)be32toh(start.gnu[1]) << 32 | be32toh(start.gnu[2]);
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? start.elf64.ch_size : start.elf32.ch_size;
}

const Elf_Data *elf_file_section_data(const struct elf_file *file, const char *name, uint64_t max_bytes) {
    GElf_Shdr header;
    Elf_Scn *section = find_section(file, name, &header);
    if (!section || loaded_size(file, name, &header) > max_bytes ||
        (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return NULL;
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? data : NULL;
}

static bool is_listed(const char *name, const char *const *list) {
    for (; *list; list++)
        if (strcmp(name, *list) == 0)
            return true;
    return false;
}

uint64_t elf_file_select_debug(struct elf_file *file, const char *const *wanted) {
    uint64_t total = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = describe_section(file, section, &header);
        const char *kind = strstr(name, "debug_");
        if (!kind)
            continue;
        if (!is_listed(kind + strlen("debug_"), wanted)) {
            header.sh_type = SHT_NOBITS; /* in libelf's copy of the header alone */
            gelf_update_shdr(section, &header);
        } else if (__builtin_add_overflow(total, loaded_size(file, name, &header), &total)) {
            return UINT64_MAX;
        }
    }
    return total;
}

/* libdw trusts that the last string of a section ends. The bytes are libelf's copy, so they can be mended. */
static void terminate_strings(const struct elf_file *file) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = describe_section(file, section, &header);
        if (!strstr(name, "debug_str") && !strstr(name, "debug_line_str"))
            continue;
        Elf_Data *data = strstr(name, "_offsets") ? NULL : elf_getdata(section, NULL);
        if (data && data->d_buf && data->d_size)
            ((char *)data->d_buf)[data->d_size - 1] = '\0';
    }
}

Dwarf *elf_file_begin_dwarf(struct elf_file *file) {
    Dwarf *dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    if (!binary_unchanged(file->binary)) {
        dwarf_end(dwarf);
        return NULL;
    }
    terminate_strings(file);
    return dwarf;
}
