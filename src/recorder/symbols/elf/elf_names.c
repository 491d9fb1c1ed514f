#include "recorder/symbols/elf/elf_names.h"

#include "base/memory.h"
#include "recorder/symbols/elf/debug_file.h"
#include "recorder/symbols/elf/debug_info.h"
#include "recorder/symbols/elf/eh_frame.h"
#include "recorder/symbols/elf/mini_debug.h"
#include "recorder/symbols/elf/plt.h"
#include "recorder/symbols/elf/symbol_table.h"

struct elf_names {
    struct elf_file file;
    struct binary *debug_binary;
    struct elf_file debug_file;
    struct symbol_table symbols, dynamic_symbols;
    struct debug_info *debug_info;
    bool exceeds_budget;         /* the user's own debug information was left unread for its size */
    struct debug_budget *budget; /* gets `taken` back at the end */
    struct debug_budget taken;
};

static void load_debug_info(struct elf_names *names, struct debug_budget *budget, struct elf_file *file) {
    bool is_system = debug_file_is_system(file->binary);
    uint64_t allowed = budget->section_bytes;
    if (is_system && allowed > budget->system_section_bytes)
        allowed = budget->system_section_bytes;
    uint64_t left = allowed;
    names->debug_info = debug_info_load(file, &left, &names->exceeds_budget);
    names->exceeds_budget &= !is_system;
    names->budget = budget;
    names->taken = (struct debug_budget){allowed - left, is_system ? allowed - left : 0, 0};
    budget->section_bytes -= names->taken.section_bytes;
    budget->system_section_bytes -= names->taken.system_section_bytes;
}

static void load_symbols(struct elf_names *names, const struct elf_file *file) {
    if (names->symbols.functions.count)
        return;
    symbol_table_free(&names->symbols);
    symbol_table_load(&names->symbols, file, SHT_SYMTAB);
}

struct elf_names *elf_names_load(const struct binary *binary, struct debug_budget *budget) {
    struct elf_names *names = allocate(sizeof *names);
    if (!elf_file_open(&names->file, binary))
        return names;
    if (budget && binary->contents != BINARY_WITH_LINES)
        names->debug_binary = debug_file_find(&names->file);
    bool is_split = names->debug_binary && elf_file_open(&names->debug_file, names->debug_binary);

    load_symbols(names, &names->debug_file);
    load_symbols(names, &names->file);
    if (budget && !names->debug_binary && !names->symbols.functions.count) {
        names->debug_binary = mini_debug_open(&names->file);
        if (names->debug_binary && elf_file_open(&names->debug_file, names->debug_binary))
            load_symbols(names, &names->debug_file);
    }
    symbol_table_load(&names->dynamic_symbols, &names->file, SHT_DYNSYM);
    if (budget)
        load_debug_info(names, budget, is_split ? &names->debug_file : &names->file);
    return names;
}

void elf_names_free(struct elf_names *names) {
    if (names->budget) {
        names->budget->section_bytes += names->taken.section_bytes;
        names->budget->system_section_bytes += names->taken.system_section_bytes;
        names->budget->line_table_bytes += names->taken.line_table_bytes;
    }
    debug_info_free(names->debug_info);
    symbol_table_free(&names->symbols);
    symbol_table_free(&names->dynamic_symbols);
    elf_file_close(&names->debug_file);
    debug_file_close(names->debug_binary);
    elf_file_close(&names->file);
    free(names);
}

/* An exported name is the public one, so that table goes first. */
static bool find_symbol(const struct elf_names *names, uint64_t address, struct name_text *name, uint64_t *start) {
    return symbol_table_find(&names->dynamic_symbols, address, name, start) ||
           symbol_table_find(&names->symbols, address, name, start);
}

/* Improves on the name and entry that debug information gave, if it gave any. Returns false if there is no name. */
static bool name_outermost(const struct elf_names *names, uint64_t address, struct name_text *name, uint64_t *entry) {
    bool is_described = name->length > 0;
    uint64_t start = address;
    bool named = find_symbol(names, address, name, &start);
    if (is_described)
        return true;
    named = named || plt_find(&names->file, address, name, &start);
    /* Functions in assembly often have a symbol with no size, but call-frame information that gives one. */
    uint64_t symbol_start = 0;
    if (!named && eh_frame_function_start(&names->file, address, &start))
        named = find_symbol(names, start, name, &symbol_start) && symbol_start == start;
    *entry = start;
    return named;
}

size_t elf_names_find(struct elf_names *names, uint64_t address, struct debug_budget *budget,
                      struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    static struct debug_frame found[SYMBOLS_MAX_INLINED];
    uint64_t entry = address;
    size_t count = 0;
    bool exceeds_budget = names->exceeds_budget;
    if (budget && names->debug_info) {
        uint64_t before = budget->line_table_bytes;
        count = debug_info_find(names->debug_info, address, found, &entry, &budget->line_table_bytes, &exceeds_budget);
        names->taken.line_table_bytes += before - budget->line_table_bytes;
    }
    if (count == 0) {
        name_clear(&found->name);
        found->file = "";
        found->function_file = NULL;
        found->line = found->function_line = 0;
        count = 1;
    }
    struct debug_frame *outermost = &found[count - 1];
    bool named = name_outermost(names, address, &outermost->name, &entry);
    /* An inlined function must have the name of its own copy, or the two, and their calls, would be counted apart. */
    for (struct debug_frame *frame = found; frame < outermost; frame++)
        if (frame->copy_address)
            find_symbol(names, frame->copy_address, &frame->name, &(uint64_t){0});

    size_t filled = 0;
    for (const struct debug_frame *frame = found; frame <= outermost; frame++) {
        bool inlined = frame != outermost;
        if (frame->name.length || !inlined)
            frames[filled++] = (struct source_frame){.function = frame->name.text,
                                                     .file = frame->file,
                                                     .line = frame->line,
                                                     .entry = entry,
                                                     .named = inlined || named,
                                                     .inlined = inlined,
                                                     .function_line = frame->function_line,
                                                     .function_file = frame->function_file,
                                                     .exceeds_budget = exceeds_budget};
    }
    return filled;
}
