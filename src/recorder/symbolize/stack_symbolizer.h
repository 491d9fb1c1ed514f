/* From unwound addresses to stacks of named functions, with judder's own frames left out. */
#pragma once

#include "recorder/batch/batch.h"
#include "recorder/symbols/kernel.h"

/* A zeroed one is ready. */
struct stack_symbolizer {
    struct symbolizer *symbolizer;
    uint64_t debug_bytes; /* how much debug information it may hold; 0 for the symbolizer's default */
    bool without_debug_information;
    struct kernel_symbols kernel;
    struct map places; /* by binary and address; they refer to one catalog */
    struct arena arena;
};

const struct stack *stack_symbolizer_name(struct stack_symbolizer *stack_symbolizer, struct catalog *catalog,
                                          const struct raw_stack *raw);

/* One frame: the function that holds the address, and not one that was inlined there. Null if it is judder's. */
const struct stack *stack_symbolizer_name_function(struct stack_symbolizer *stack_symbolizer, struct catalog *catalog,
                                                   const struct code_address *address);

/* The catalog has been emptied. */
void stack_symbolizer_forget(struct stack_symbolizer *stack_symbolizer);
void stack_symbolizer_free(struct stack_symbolizer *stack_symbolizer);
