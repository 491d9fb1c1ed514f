/* Where the function that holds an address begins. */
#pragma once

#include "recorder/symbols/pe/pe_symbols.h"

/* Set `file`, and zero the rest. The tables are loaded at their first use. */
struct function_starts {
    const struct pe_file *file;
    struct pe_symbols symbols;
    range_table described; /* by the .eh_frame of 32-bit code */
    bool has_symbols, has_described;
};

void function_starts_free(struct function_starts *starts);

/* The functions of 32-bit Windows start with a prologue that a jump can replace. GCC's tables start after it. */
bool follows_hot_patch_room(const struct pe_file *file, uint64_t address);

/* By the tables for unwinding alone, which do not cover all code. */
bool function_start_by_tables(struct function_starts *starts, uint64_t address, uint64_t *start);

/* By any means. Where the start cannot be found, it gives a place nearby at which no symbol is. */
uint64_t function_start(struct function_starts *starts, uint64_t address);

const struct pe_symbols *function_symbols(struct function_starts *starts);
