#include "recorder/symbols/pe/pe_code.h"

#include "base/memory.h"
#include "recorder/symbols/code/spin_loop.h"
#include "recorder/symbols/elf/call_frames.h"
#include "recorder/symbols/elf/debug_names.h"
#include "recorder/symbols/pe/dwarf_sections.h"
#include "recorder/symbols/pe/function_starts.h"
#include "recorder/symbols/pe/identity.h"
#include "recorder/symbols/pe/unwind_codes.h"

enum { MOST_CALL_FRAME_BYTES = 16 << 20 };

struct pe_code {
    struct pe_file file;
    struct function_starts starts;

    /* Each of these two is loaded at its first use. */
    struct call_frames call_frames; /* of 32-bit code */
    void *call_frame_bytes;
    bool tried_call_frames;

    struct debug_names debug_names;
    struct elf_file debug_file;
    void *debug_bytes;
    bool tried_debug_names;
};

static bool identify(struct binary *binary) {
    struct pe_file file;
    if (!pe_file_open(&file, binary))
        return false;
    uint8_t id[BUILD_ID_MAX];
    size_t size = pe_build_id(&file, id);
    bool fits = !binary->build_id_size || (binary->build_id_size == size && !memcmp(binary->build_id, id, size));
    if (fits) {
        memcpy(binary->build_id, id, size);
        binary->build_id_size = size;
        binary->is_windows_32bit = file.is_32bit;
        binary->is_part_of_wine = file.is_part_of_wine;
        binary->contents = pe_section_named(&file, ".debug_info") ? BINARY_WITH_LINES
                           : file.symbol_count                    ? BINARY_WITH_SYMBOLS
                                                                  : BINARY_STRIPPED;
    }
    pe_file_close(&file);
    return fits;
}

static void *load(const struct binary *binary) {
    struct pe_file file;
    if (!pe_file_open(&file, binary))
        return NULL;
    struct pe_code *code = allocate(sizeof *code);
    code->file = file;
    code->starts.file = &code->file;
    return code;
}

static void unload(void *state) {
    struct pe_code *code = state;
    debug_names_free(&code->debug_names);
    elf_file_close(&code->debug_file);
    free(code->debug_bytes);
    call_frames_free(&code->call_frames);
    free(code->call_frame_bytes);
    function_starts_free(&code->starts);
    pe_file_close(&code->file);
    free(code);
}

static const struct segment *find_segment(void *state, uint64_t address) {
    return pe_segment_at(&((struct pe_code *)state)->file, address);
}

static bool find_function(void *state, uint64_t address, uint64_t *start) {
    return function_start_by_tables(&((struct pe_code *)state)->starts, address, start);
}

/* See rule.return_slot. A system call's stub makes no frame record at all, and is seen at its return. */
static uint8_t find_return_slot(const struct pe_file *file, uint64_t address) {
    uint8_t bytes[5] = {0};
    pe_read_some(file, address - 1, bytes, sizeof bytes);
    const uint8_t *code = bytes + 1;
    static const char *const UNFRAMED[] = {
        "\xC3",         "\xC2",         "\xFF\x25", /* returns, and a jump to an import */
        "\x55\x8B\xEC", "\x55\x89\xE5", "\x8B\xFF\x55"};
    for (size_t index = 0; index < COUNT_OF(UNFRAMED); index++)
        if (!memcmp(code, UNFRAMED[index], strlen(UNFRAMED[index])))
            return 1;
    return !memcmp(bytes, "\x55\x8B\xEC", 3) || !memcmp(bytes, "\x55\x89\xE5", 3) ? 2 : 0;
}

/* 32-bit code has no tables of Windows's own, but GCC writes DWARF's. */
static void find_rule(void *state, uint64_t address, struct rule *rule, struct general_rule *general) {
    struct pe_code *code = state;
    if (!code->file.is_32bit) {
        unwind_codes_find_rule(&code->file, address, rule, general);
        return;
    }
    if (!code->tried_call_frames && dwarf_sections_size(&code->file, UNWINDING_SECTIONS) <= MOST_CALL_FRAME_BYTES)
        code->call_frame_bytes = dwarf_sections_open(&code->file, UNWINDING_SECTIONS, &code->call_frames.file);
    code->tried_call_frames = true;
    if (!follows_hot_patch_room(&code->file, address))
        call_frames_find(&code->call_frames, code->file.image_base + address, rule, general);
    rule->return_slot = find_return_slot(&code->file, address);
}

/* Wine's own libraries have much debug information, and their lines are of no use to a game's author. */
static void load_debug_names(struct pe_code *code, struct debug_budget *budget) {
    code->tried_debug_names = true;
    if (code->file.is_part_of_wine || code->file.binary->contents != BINARY_WITH_LINES)
        return;
    code->debug_names.exceeds_budget = dwarf_sections_size(&code->file, NAMING_SECTIONS) > budget->section_bytes;
    if (code->debug_names.exceeds_budget)
        return;
    code->debug_bytes = dwarf_sections_open(&code->file, NAMING_SECTIONS, &code->debug_file);
    debug_names_load(&code->debug_names, budget, &code->debug_file, false);
}

/* Its addresses include the image's base, as those of debug information do. */
static bool find_symbol(void *state, uint64_t address, struct name_text *name, uint64_t *start) {
    struct pe_code *code = state;
    uint64_t function = function_start(&code->starts, address - code->file.image_base);
    *start = code->file.image_base + function;
    return pe_symbol_name(function_symbols(&code->starts), &code->file, function, name);
}

/* The search for a loop of plain loads knows 64-bit code alone, but the forms without a prefix are the same. */
static bool spins_at(const struct pe_file *file, uint64_t address) {
    uint8_t code[2 * SPIN_REACH_BYTES] = {0};
    return MACHINE == EM_X86_64 &&
           pe_read_some(file, address - SPIN_REACH_BYTES, code, sizeof code) > SPIN_REACH_BYTES && is_spin_loop(code);
}

static size_t name(void *state, uint64_t address, struct debug_budget *budget,
                   struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    struct pe_code *code = state;
    if (budget && !code->tried_debug_names)
        load_debug_names(code, budget);
    struct symbol_finder symbols = {find_symbol, find_symbol, code};
    size_t count = debug_names_find(&code->debug_names, &symbols, code->file.image_base + address, budget, frames);
    for (size_t index = 0; index < count; index++)
        frames[index].entry -= code->file.image_base;
    frames[0].spins = spins_at(&code->file, address);
    return count;
}

const struct code_kind PE_CODE = {identify, load, unload, find_segment, find_function, find_rule, name, NULL};
