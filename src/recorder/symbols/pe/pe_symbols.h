/* The functions that a PE file names: its exports, and the COFF symbols that GNU linkers leave. Neither has sizes. The
 * names stay on disk. */
#pragma once

#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/code/ranges.h"
#include "recorder/symbols/pe/pe_file.h"

/* A zeroed one is empty. */
struct pe_symbols {
    range_table starts;
    bool is_complete; /* there are COFF symbols, so a function reaches to the next symbol */
};

void pe_symbols_load(struct pe_symbols *symbols, const struct pe_file *file);
void pe_symbols_free(struct pe_symbols *symbols);

/* The last symbol's address at or before `address` in its section, or 0. */
uint64_t pe_symbol_before(const struct pe_symbols *symbols, uint64_t address);

/* Gives the most public name at exactly `start`, demangled. */
bool pe_symbol_name(const struct pe_symbols *symbols, const struct pe_file *file, uint64_t start,
                    struct name_text *name);
