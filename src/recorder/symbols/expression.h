/* The DWARF expressions of call-frame information, as PLT stubs, signal frames and realigned stacks use them. */
#pragma once

#include "recorder/symbols/cursor.h"

struct expression_scope {
    const struct stack_copy *stack;
    const struct cursor *cursor;
    uint64_t cfa;
};

/* Computes an expression's value. Returns STEP_DONE, or why it could not. */
enum step expression_evaluate(const struct expression_scope *scope, const Dwarf_Op *operations, size_t count,
                              uint64_t *value);

/* The same for a location description, which is not empty: gives what is in the place that it describes. */
enum step expression_fetch(const struct expression_scope *scope, const Dwarf_Op *operations, size_t count,
                           uint64_t *value);
