#include "recorder/symbols/pe/pe_symbols.h"

#include "base/memory.h"

enum { MOST_EXPORTS = 1 << 16, MOST_ALIASES = 32 };
enum { SYMBOL_BYTES = 18, SYMBOLS_PER_READ = 512, SHORT_NAME_BYTES = 8 };
enum { TYPE_FUNCTION = 0x20, CLASS_EXTERNAL = 2, CLASS_STATIC = 3 };

/* A range's value is the offset of the name in the file, and these bits. */
#define IS_COFF (UINT64_C(1) << 63)
#define IS_SHORT (UINT64_C(1) << 62)

struct export_directory {
    uint32_t unused[5], function_count, name_count, functions, names, ordinals;
};

static void add_function(struct pe_symbols *symbols, const struct pe_file *file, uint64_t address, uint64_t name) {
    const struct segment *code = pe_segment_at(file, address);
    if (code && code->executable)
        ARRAY_PUSH(symbols->starts, (struct range){address, code->address + code->size, name});
}

static void load_exports(struct pe_symbols *symbols, const struct pe_file *file) {
    const struct pe_extent *extent = &file->directories[PE_EXPORTS];
    struct export_directory directory;
    if (!extent->size || !pe_read(file, extent->address, &directory, sizeof directory) ||
        directory.function_count > MOST_EXPORTS || directory.name_count > MOST_EXPORTS)
        return;
    struct {
        uint32_t functions[MOST_EXPORTS], names[MOST_EXPORTS];
        uint16_t ordinals[MOST_EXPORTS];
    } *tables = allocate(sizeof *tables);
    bool is_whole =
        pe_read(file, directory.functions, tables->functions, directory.function_count * sizeof(uint32_t)) &&
        pe_read(file, directory.names, tables->names, directory.name_count * sizeof(uint32_t)) &&
        pe_read(file, directory.ordinals, tables->ordinals, directory.name_count * sizeof(uint16_t));
    for (size_t index = 0; is_whole && index < directory.name_count; index++) {
        uint32_t address = tables->functions[tables->ordinals[index]];
        const struct segment *text = pe_segment_at(file, tables->names[index]);
        bool is_forwarded = address - extent->address < extent->size;
        if (text && !is_forwarded)
            add_function(symbols, file, address, text->offset + tables->names[index] - text->address);
    }
    free(tables);
}

/* A function in assembly often has no type. */
static void add_coff_symbol(struct pe_symbols *symbols, const struct pe_file *file, const uint8_t *symbol,
                            uint64_t offset) {
    enum { VALUE = 8, SECTION = 12, TYPE = 14, CLASS = 16 };
    size_t section = pe_u16(symbol + SECTION) - (size_t)1;
    bool is_function = pe_u16(symbol + TYPE) == TYPE_FUNCTION;
    if (section >= file->sections.count ||
        (symbol[CLASS] != CLASS_EXTERNAL && !(symbol[CLASS] == CLASS_STATIC && is_function)))
        return;
    uint64_t name = pe_u32(symbol) ? offset | IS_SHORT : file->strings_offset + pe_u32(symbol + 4);
    add_function(symbols, file, file->sections.items[section].rest.address + pe_u32(symbol + VALUE), name | IS_COFF);
    symbols->is_complete |= is_function;
}

static void load_coff_symbols(struct pe_symbols *symbols, const struct pe_file *file) {
    enum { AUXILIARY_COUNT = 17 };
    uint8_t batch[SYMBOLS_PER_READ][SYMBOL_BYTES];
    for (uint64_t first = 0; first < file->symbol_count;) {
        size_t count =
            file->symbol_count - first < SYMBOLS_PER_READ ? (size_t)(file->symbol_count - first) : SYMBOLS_PER_READ;
        uint64_t offset = file->symbols_offset + first * SYMBOL_BYTES;
        if (!binary_read(file->binary, offset, batch, count * SYMBOL_BYTES))
            return;
        size_t index = 0;
        for (; index < count; index += 1 + (size_t)batch[index][AUXILIARY_COUNT])
            add_coff_symbol(symbols, file, batch[index], offset + index * SYMBOL_BYTES);
        first += index;
    }
}

void pe_symbols_load(struct pe_symbols *symbols, const struct pe_file *file) {
    load_exports(symbols, file);
    load_coff_symbols(symbols, file);
    ranges_sort(&symbols->starts);
}

void pe_symbols_free(struct pe_symbols *symbols) {
    ARRAY_FREE(symbols->starts);
}

uint64_t pe_symbol_before(const struct pe_symbols *symbols, uint64_t address) {
    const struct range *found = ranges_find(&symbols->starts, address);
    return found ? found->start : 0;
}

static void read_name(const struct pe_file *file, uint64_t value, struct name_text *name) {
    char symbol[SYMBOL_MAX_BYTES];
    pe_read_text(file, value & ~(IS_COFF | IS_SHORT), symbol, value & IS_SHORT ? SHORT_NAME_BYTES + 1 : sizeof symbol);
    /* An export keeps the underscore of C only along with the suffix of stdcall. */
    bool is_decorated = file->is_32bit && (value & IS_COFF || strchr(symbol, '@'));
    demangle(is_decorated ? without_x86_prefix(symbol) : symbol, name);
}

/* Lower is more public: exported, then fewer leading underscores, then shorter. */
static size_t obscurity(const struct name_text *name, uint64_t value) {
    return ((value & IS_COFF ? sizeof name->text : 0) + strspn(name->text, "_")) * sizeof name->text + name->length;
}

bool pe_symbol_name(const struct pe_symbols *symbols, const struct pe_file *file, uint64_t start,
                    struct name_text *name) {
    const struct range *last = ranges_find(&symbols->starts, start);
    size_t count = last ? (size_t)(last - symbols->starts.items) + 1 : 0;
    size_t best = SIZE_MAX;
    for (size_t back = 0; back < count && back < MOST_ALIASES && (last - back)->start == start; back++) {
        struct name_text candidate;
        read_name(file, (last - back)->value, &candidate);
        size_t rank = obscurity(&candidate, (last - back)->value);
        if (candidate.length && rank <= best) { /* of two alike, the earlier name: NtClose and not ZwClose */
            best = rank;
            *name = candidate;
        }
    }
    return best != SIZE_MAX;
}
