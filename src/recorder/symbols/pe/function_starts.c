/* The nearest export before an address is seldom its function: a library exports few of them. So an export names only
 * the function that starts there, and the start comes from the tables for unwinding, or from the COFF symbols, which
 * list every function. Failing those, the code is searched backwards for the gap between two functions. */
#include "recorder/symbols/pe/function_starts.h"

#include "base/memory.h"
#include "recorder/symbols/pe/function_table.h"

enum { MOST_EH_FRAME_BYTES = 16 << 20, SEARCHED_BYTES = 16 << 10, FUNCTION_ALIGNMENT = 16, UNKNOWN_GRAIN_BYTES = 256 };
enum { HOT_PATCH_BYTES = 5 };
enum { RETURN = 0xC3, RETURN_AND_POP = 0xC2, BREAKPOINT = 0xCC, NO_OPERATION = 0x90 };

void function_starts_free(struct function_starts *starts) {
    pe_symbols_free(&starts->symbols);
    ARRAY_FREE(starts->described);
}

const struct pe_symbols *function_symbols(struct function_starts *starts) {
    if (!starts->has_symbols)
        pe_symbols_load(&starts->symbols, starts->file);
    starts->has_symbols = true;
    return &starts->symbols;
}

/* An entry has its length, the distance to its common entry, and in GCC's encoding the function's relative address and
 * its size. */
static void load_described(struct function_starts *starts) {
    const struct pe_section *section = pe_section_named(starts->file, ".eh_frame");
    section = section ? section : pe_section_named(starts->file, ".eh_fram");
    starts->has_described = true;
    if (!section || section->stored.size > MOST_EH_FRAME_BYTES)
        return;
    uint8_t *bytes = allocate((size_t)section->stored.size);
    size_t size = pe_read_some(starts->file, section->stored.address, bytes, (size_t)section->stored.size);
    for (uint64_t at = 0; at + 16 <= size; at += 4 + (uint64_t)pe_u32(bytes + at)) {
        uint64_t start = (uint32_t)(section->stored.address + at + 8 + pe_u32(bytes + at + 8));
        if (pe_u32(bytes + at) && pe_u32(bytes + at + 4))
            ARRAY_PUSH(starts->described, (struct range){start, start + pe_u32(bytes + at + 12), 0});
    }
    free(bytes);
    ranges_sort(&starts->described);
}

bool follows_hot_patch_room(const struct pe_file *file, uint64_t address) {
    uint8_t code[HOT_PATCH_BYTES];
    return pe_read(file, address - sizeof code, code, sizeof code) &&
           !memcmp(code, "\x8B\xFF\x55\x8B\xEC", sizeof code);
}

bool function_start_by_tables(struct function_starts *starts, uint64_t address, uint64_t *start) {
    struct function_entry entry;
    if (function_entry_before(starts->file, address, &entry) && address < entry.end) {
        *start = function_start_of(starts->file, entry);
        return true;
    }
    if (starts->file->is_32bit && !starts->has_described)
        load_described(starts);
    const struct range *described = ranges_find(&starts->described, address);
    if (described)
        *start = described->start - (follows_hot_patch_room(starts->file, described->start) ? HOT_PATCH_BYTES : 0);
    return described;
}

static bool follows_return(const uint8_t *code) {
    return code[-1] == RETURN || (code[-3] == RETURN_AND_POP && !code[-1]);
}

static bool is_x86_prologue(const uint8_t *code) {
    code += !memcmp(code, "\x8B\xFF", 2) ? 2 : 0; /* room for a hot patch */
    return !memcmp(code, "\x55\x8B\xEC", 3) || !memcmp(code, "\x55\x89\xE5", 3);
}

/* Microsoft's and LLVM's linkers pad functions with breakpoints. Those bytes also occur in constants. */
static bool starts_function(const uint8_t *code, uint64_t address) {
    bool is_aligned = address % FUNCTION_ALIGNMENT == 0;
    if (is_aligned && code[0] != BREAKPOINT && code[-1] == BREAKPOINT)
        return code[-2] == BREAKPOINT || follows_return(code - 1) || is_x86_prologue(code);
    return is_x86_prologue(code) && (is_aligned || follows_return(code) || code[-1] == NO_OPERATION);
}

/* Returns `lowest` if no function starts between there and the address, and 0 if that cannot be told. */
static uint64_t search_code(const struct pe_file *file, uint64_t lowest, uint64_t address) {
    enum { MARGIN = 8 };
    static uint8_t bytes[MARGIN + SEARCHED_BYTES + MARGIN];
    uint64_t from = address - lowest < SEARCHED_BYTES ? lowest : address - SEARCHED_BYTES;
    size_t distance = (size_t)(address - from);
    memset(bytes + MARGIN + distance, 0, MARGIN);
    if (pe_read_some(file, from, bytes + MARGIN, distance + MARGIN) <= distance)
        return 0;
    for (; distance > 2; distance--)
        if (starts_function(bytes + MARGIN + distance, from + distance))
            return from + distance;
    return from == lowest ? lowest : 0;
}

uint64_t function_start(struct function_starts *starts, uint64_t address) {
    uint64_t start = 0;
    if (function_start_by_tables(starts, address, &start))
        return start;
    const struct segment *code = pe_segment_at(starts->file, address);
    if (!code)
        return address;
    struct function_entry entry;
    uint64_t lowest = code->address;
    if (function_entry_before(starts->file, address, &entry) && entry.end > lowest)
        lowest = entry.end;
    uint64_t symbol = pe_symbol_before(function_symbols(starts), address);
    if (symbol >= lowest && (starts->symbols.is_complete || symbol == address))
        return symbol;
    start = search_code(starts->file, symbol > lowest ? symbol : lowest, address);
    uint64_t nearby = address / UNKNOWN_GRAIN_BYTES * UNKNOWN_GRAIN_BYTES;
    return start ? start : nearby > symbol ? nearby : symbol + 1;
}
