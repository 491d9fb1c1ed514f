#include "recorder/symbols/elf/plt.h"

enum { STUB_BYTES = 16, RELOCATIONS_PER_READ = 256 };

static bool find_stub(const struct elf_file *file, const char *section_name, uint64_t address, uint64_t *stub) {
    GElf_Shdr section;
    if (!elf_file_section(file, section_name, &section) || address - section.sh_addr >= section.sh_size)
        return false;
    *stub = address - (address - section.sh_addr) % STUB_BYTES;
    return true;
}

/* A stub starts by jumping through a slot of the global offset table. Returns that slot's address, or 0. */
static uint64_t slot_of(const struct elf_file *file, uint64_t stub) {
    static const uint8_t ENDBR64[] = {0xF3, 0x0F, 0x1E, 0xFA}, BND = 0xF2, JUMP[] = {0xFF, 0x25};
    uint8_t code[STUB_BYTES];
    if (elf_file_read(file, stub, code, sizeof code) != sizeof code)
        return 0;
    size_t at = memcmp(code, ENDBR64, sizeof ENDBR64) ? 0 : sizeof ENDBR64;
    at += code[at] == BND;
    int32_t distance;
    memcpy(&distance, code + at + sizeof JUMP, sizeof distance);
    return memcmp(code + at, JUMP, sizeof JUMP) ? 0 : stub + at + sizeof JUMP + sizeof distance + (uint64_t)distance;
}

/* Returns the index of the dynamic symbol that the slot is filled with, or 0. */
static uint64_t symbol_for(const struct elf_file *file, uint64_t slot) {
    GElf_Shdr section;
    Elf64_Rela relocations[RELOCATIONS_PER_READ];
    uint64_t total = elf_file_section(file, ".rela.plt", &section) ? section.sh_size / sizeof *relocations : 0;
    for (uint64_t first = 0; first < total; first += RELOCATIONS_PER_READ) {
        size_t count = total - first < RELOCATIONS_PER_READ ? (size_t)(total - first) : RELOCATIONS_PER_READ;
        if (!binary_read(file->binary, section.sh_offset + first * sizeof *relocations, relocations,
                         count * sizeof *relocations))
            return 0;
        for (size_t index = 0; index < count; index++)
            if (relocations[index].r_offset == slot)
                return ELF64_R_SYM(relocations[index].r_info);
    }
    return 0;
}

static bool read_name(const struct elf_file *file, uint64_t index, char text[SYMBOL_MAX_BYTES]) {
    GElf_Shdr symbols, names;
    Elf64_Sym symbol;
    if (!index || !elf_file_section(file, ".dynsym", &symbols) || !elf_file_section(file, ".dynstr", &names) ||
        index >= symbols.sh_size / sizeof symbol ||
        !binary_read(file->binary, symbols.sh_offset + index * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_name >= names.sh_size)
        return false;
    uint64_t left = names.sh_size - symbol.st_name;
    size_t size = left < SYMBOL_MAX_BYTES ? (size_t)left : SYMBOL_MAX_BYTES - 1;
    text[size] = '\0';
    return binary_read(file->binary, names.sh_offset + symbol.st_name, text, size) && text[0];
}

bool plt_find(const struct elf_file *file, uint64_t address, struct name_text *name, uint64_t *start) {
    uint64_t stub;
    if (!file->elf || file->header.e_machine != EM_X86_64 ||
        !(find_stub(file, ".plt.sec", address, &stub) || find_stub(file, ".plt", address, &stub)))
        return false;
    char symbol[SYMBOL_MAX_BYTES];
    uint64_t slot = slot_of(file, stub);
    if (!slot || !read_name(file, symbol_for(file, slot), symbol))
        return false;
    demangle(symbol, name);
    name_append(name, "@plt");
    *start = stub;
    return true;
}
