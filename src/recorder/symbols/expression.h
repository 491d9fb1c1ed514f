/* The DWARF expressions of call-frame information, as PLT stubs, signal frames and realigned stacks use them. */
#pragma once

#include "recorder/symbols/cursor.h"

struct expression_scope {
    const struct stack_copy *stack;
    const struct cursor *cursor;
    const struct general_rule *rule;
    uint64_t cfa;
};

/* Sets the scope's CFA. Returns STEP_DONE, or why it could not. */
enum step expression_find_cfa(struct expression_scope *scope);

/* Gives the value that a register has in the caller. If the rule calls the register undefined, gives the callee's value
 * and returns STEP_ROOT. */
enum step expression_recover(const struct expression_scope *scope, unsigned number, uint64_t *value);
