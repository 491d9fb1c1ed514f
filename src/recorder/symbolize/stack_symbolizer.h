/* From unwound addresses to stacks of named functions, with judder's own frames left out. */
#pragma once

#include "recorder/batch/batch.h"
#include "recorder/symbols/kernel.h"

/* A zeroed stack_symbolizer is ready. */
struct stack_symbolizer {
    struct symbolizer *addresses; /* names one address at a time */
    uint64_t debug_bytes;         /* the memory for debug information; 0 for the default */
    struct kernel_symbols kernel;
    struct map places; /* by binary and address; they refer to one catalog */
    struct arena arena;
};

const struct stack *stack_symbolizer_name(struct stack_symbolizer *symbolizer, struct catalog *catalog,
                                          const struct raw_stack *raw);

/* One frame: the function that holds the address, and not one that was inlined there. Null if it is judder's. */
const struct stack *stack_symbolizer_name_function(struct stack_symbolizer *symbolizer, struct catalog *catalog,
                                                   const struct code_address *address);

/* Call this when the catalog has been emptied. */
void stack_symbolizer_forget(struct stack_symbolizer *symbolizer);
void stack_symbolizer_free(struct stack_symbolizer *symbolizer);
