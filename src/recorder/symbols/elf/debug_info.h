/* Files, lines and inlined functions, from DWARF. */
#pragma once

#include "recorder/symbols/code/code_kind.h"
#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/elf/elf_file.h"

struct debug_frame {
    struct name_text name; /* may be empty */
    const char *file;      /* lasts as long as the debug_info; "" if not known */
    uint32_t line;
    uint32_t function_line;    /* where the function is defined; 0 if not known */
    const char *function_file; /* null if not known */
    uint64_t copy_address;     /* of an inlined function's own copy, if the symbol there may spell its name otherwise */
};

struct debug_info;

/* Takes the memory that it needs off `*budget_bytes`. Returns NULL if the file has no debug information, or too much.
 * The file must outlive the result. */
struct debug_info *debug_info_load(struct elf_file *file, uint64_t *budget_bytes, bool *is_too_large);
void debug_info_free(struct debug_info *info);

/* Fills `frames` innermost first, and returns their number, which may be 0. All but the last are inlined.
 * `*entry` is set if the last is a function that the information describes. Each source file is decoded on first use,
 * at the cost of `*budget_bytes`; once that is spent, no more are, and `*is_too_large` is set. */
size_t debug_info_find(struct debug_info *info, uint64_t address, struct debug_frame frames[SYMBOLS_MAX_INLINED],
                       uint64_t *entry, uint64_t *budget_bytes, bool *is_too_large);
