/* The functions at an address, from DWARF and a file's symbols together, within the budget for debug information. */
#pragma once

#include "recorder/symbols/elf/debug_info.h"

/* A zeroed one has no debug information. */
struct debug_names {
    struct debug_info *info;
    bool exceeds_budget;         /* the user's own debug information was left unread for its size */
    struct debug_budget *budget; /* gets `taken` back at the end */
    struct debug_budget taken;
};

/* The file must outlive `names`. A system's file gets only the system's share of the budget. */
void debug_names_load(struct debug_names *names, struct debug_budget *budget, struct elf_file *file, bool is_system);
void debug_names_free(struct debug_names *names);

struct symbol_finder {
    /* The symbol that holds an address. Without one, it returns false and leaves `name` alone. */
    bool (*find_symbol)(void *context, uint64_t address, struct name_text *name, uint64_t *start);
    /* For code that no debug information describes. It may try harder, and sets `start` even if it finds no name. */
    bool (*name_function)(void *context, uint64_t address, struct name_text *name, uint64_t *start);
    void *context;
};

/* As code_kind.name. */
size_t debug_names_find(struct debug_names *names, const struct symbol_finder *symbols, uint64_t address,
                        struct debug_budget *budget, struct source_frame frames[SYMBOLS_MAX_INLINED]);
