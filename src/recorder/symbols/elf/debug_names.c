#include "recorder/symbols/elf/debug_names.h"

void debug_names_load(struct debug_names *names, struct debug_budget *budget, struct elf_file *file, bool is_system) {
    uint64_t allowed = budget->section_bytes;
    if (is_system && allowed > budget->system_section_bytes)
        allowed = budget->system_section_bytes;
    uint64_t left = allowed;
    names->info = debug_info_load(file, &left, &names->exceeds_budget);
    names->exceeds_budget &= !is_system;
    names->budget = budget;
    names->taken = (struct debug_budget){allowed - left, is_system ? allowed - left : 0, 0};
    budget->section_bytes -= names->taken.section_bytes;
    budget->system_section_bytes -= names->taken.system_section_bytes;
}

void debug_names_free(struct debug_names *names) {
    if (names->budget) {
        names->budget->section_bytes += names->taken.section_bytes;
        names->budget->system_section_bytes += names->taken.system_section_bytes;
        names->budget->line_table_bytes += names->taken.line_table_bytes;
    }
    debug_info_free(names->info);
}

/* Improves on the name and entry that debug information gave, if it gave any. Returns false if there is no name. */
static bool name_outermost(const struct symbol_finder *symbols, uint64_t address, struct name_text *name,
                           uint64_t *entry) {
    if (!name->length)
        return symbols->name_function(symbols->context, address, name, entry);
    symbols->find_symbol(symbols->context, address, name, &(uint64_t){0});
    return true;
}

size_t debug_names_find(struct debug_names *names, const struct symbol_finder *symbols, uint64_t address,
                        struct debug_budget *budget, struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    static struct debug_frame found[SYMBOLS_MAX_INLINED];
    uint64_t entry = address;
    size_t count = 0;
    bool exceeds_budget = names->exceeds_budget;
    if (budget && names->info) {
        uint64_t before = budget->line_table_bytes;
        count = debug_info_find(names->info, address, found, &entry, &budget->line_table_bytes, &exceeds_budget);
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
    bool named = name_outermost(symbols, address, &outermost->name, &entry);
    /* An inlined function must have the name of its own copy, or the two, and their calls, would be counted apart. */
    for (struct debug_frame *frame = found; frame < outermost; frame++)
        if (frame->copy_address)
            symbols->find_symbol(symbols->context, frame->copy_address, &frame->name, &(uint64_t){0});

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
