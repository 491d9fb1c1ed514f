/* The table of functions of a 64-bit PE file (.pdata), and the unwind information that it points to (.xdata). A
 * function that makes no call and leaves the stack alone need have no entry. */
#pragma once

#include "recorder/symbols/pe/pe_file.h"

/* One piece of a function. */
struct function_entry {
    uint32_t start, end, unwind_info;
};

enum { MOST_UNWIND_CODES = 256, LONGEST_CHAIN = 32 };

struct unwind_info {
    uint8_t code_count;
    uint8_t frame_register; /* by the processor's numbers; 0 for none */
    uint32_t frame_offset;  /* from the end of the fixed allocation up to where that register points */
    bool is_chained;
    struct function_entry parent;          /* the piece whose prologue ran before this one */
    uint16_t codes[MOST_UNWIND_CODES + 2]; /* zero past the count */
};

/* The last entry that starts at or before the address, which may have ended before it. */
bool function_entry_before(const struct pe_file *file, uint64_t address, struct function_entry *entry);

bool read_unwind_info(const struct pe_file *file, struct function_entry entry, struct unwind_info *info);

/* Follows the chain to the function's first piece. */
uint32_t function_start_of(const struct pe_file *file, struct function_entry entry);
