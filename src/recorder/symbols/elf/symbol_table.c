#include "recorder/symbols/elf/symbol_table.h"

enum { SYMBOLS_PER_READ = 512, ALIASES_MAX = 32 };

/* A range's value is the offset of the symbol's name, and this bit. */
#define LOCAL_BIT (UINT64_C(1) << 32)

static void add_function(struct symbol_table *table, const struct elf_file *file, Elf64_Sym symbol) {
    /* An IFUNC symbol is left out: its address is that of the resolver, not of the function that it names. */
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || !symbol.st_name)
        return;
    uint64_t start = file->header.e_machine == EM_ARM ? symbol.st_value & ~UINT64_C(1) : symbol.st_value; /* Thumb */
    uint64_t value = symbol.st_name | (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? LOCAL_BIT : 0);
    ARRAY_PUSH(table->functions, (struct range){start, start + (symbol.st_size ? symbol.st_size : 1), value});
}

static Elf64_Sym widen(const Elf32_Sym *symbol) {
    return (Elf64_Sym){.st_name = symbol->st_name,
                       .st_info = symbol->st_info,
                       .st_shndx = symbol->st_shndx,
                       .st_value = symbol->st_value,
                       .st_size = symbol->st_size};
}

/* Reads in batches, because libelf would keep the whole section. */
static bool read_symbols(struct symbol_table *table, const struct elf_file *file, const GElf_Shdr *section) {
    union {
        Elf32_Sym elf32[SYMBOLS_PER_READ];
        Elf64_Sym elf64[SYMBOLS_PER_READ];
    } batch;
    bool is_64bit = file->header.e_ident[EI_CLASS] == ELFCLASS64;
    size_t symbol_size = is_64bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    uint64_t total = section->sh_size / symbol_size;
    if (section->sh_entsize != symbol_size)
        return false;
    for (uint64_t first = 0; first < total; first += SYMBOLS_PER_READ) {
        size_t count = total - first < SYMBOLS_PER_READ ? (size_t)(total - first) : SYMBOLS_PER_READ;
        if (!binary_read(file->binary, section->sh_offset + first * symbol_size, &batch, count * symbol_size))
            return false;
        for (size_t index = 0; index < count; index++)
            add_function(table, file, is_64bit ? batch.elf64[index] : widen(&batch.elf32[index]));
    }
    return true;
}

void symbol_table_load(struct symbol_table *table, const struct elf_file *file, uint32_t type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr symbols;
        GElf_Shdr names;
        if (!gelf_getshdr(section, &symbols) || symbols.sh_type != type ||
            !gelf_getshdr(elf_getscn(file->elf, symbols.sh_link), &names) || names.sh_type != SHT_STRTAB ||
            ((symbols.sh_flags | names.sh_flags) & SHF_COMPRESSED))
            continue;
        *table = (struct symbol_table){file->binary, names.sh_offset, names.sh_size, {0}};
        if (read_symbols(table, file, &symbols))
            ranges_sort(&table->functions);
        else
            symbol_table_free(table);
        return;
    }
}

void symbol_table_free(struct symbol_table *table) {
    ARRAY_FREE(table->functions);
}

static bool read_name(const struct symbol_table *table, uint32_t offset, char symbol[SYMBOL_MAX_BYTES]) {
    if (offset >= table->names_size)
        return false;
    uint64_t left = table->names_size - offset;
    size_t size = left < SYMBOL_MAX_BYTES - 1 ? (size_t)left : SYMBOL_MAX_BYTES - 1;
    symbol[size] = '\0';
    return binary_read(table->binary, table->names_offset + offset, symbol, size) && symbol[0];
}

/* Lower is more public: fewer leading underscores, then exported, then shorter ("open" before "open64"). */
static size_t obscurity(const struct name_text *name, bool is_local) {
    return (strspn(name->text, "_") * 2 + is_local) * sizeof name->text + name->length;
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct name_text *name, uint64_t *start) {
    const struct range *last = ranges_find(&table->functions, address);
    if (!last)
        return false;
    size_t best = SIZE_MAX;
    size_t before = (size_t)(last - table->functions.items);
    for (size_t back = 0; back <= before && back < ALIASES_MAX; back++) {
        const struct range *alias = last - back;
        char symbol[SYMBOL_MAX_BYTES];
        struct name_text candidate;
        if (alias->start != last->start || alias->end <= address)
            break;
        if (!read_name(table, (uint32_t)alias->value, symbol))
            continue;
        demangle(symbol, &candidate);
        size_t rank = obscurity(&candidate, alias->value & LOCAL_BIT);
        if (candidate.length && rank < best) {
            best = rank;
            *name = candidate;
            *start = last->start;
        }
    }
    return best != SIZE_MAX;
}
