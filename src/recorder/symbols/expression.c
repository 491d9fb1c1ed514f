#include "recorder/symbols/expression.h"

#include <dwarf.h>

enum { DEPTH_MAX = 32, OPERATIONS_MAX = 256 };

struct evaluation {
    const struct expression_scope *scope;
    uint64_t values[DEPTH_MAX];
    size_t depth;
    enum step result; /* the first failure stays, so that no operation needs a failure path */
};

static uint64_t give_up(struct evaluation *evaluation, enum step reason) {
    if (evaluation->result == STEP_DONE)
        evaluation->result = reason;
    return 0;
}

static void push(struct evaluation *evaluation, uint64_t value) {
    if (evaluation->depth < DEPTH_MAX)
        evaluation->values[evaluation->depth++] = value;
    else
        give_up(evaluation, STEP_FAILED);
}

static uint64_t pop(struct evaluation *evaluation) {
    return evaluation->depth ? evaluation->values[--evaluation->depth] : give_up(evaluation, STEP_FAILED);
}

static uint64_t peek(struct evaluation *evaluation, uint64_t below_top) {
    if (below_top >= evaluation->depth)
        return give_up(evaluation, STEP_FAILED);
    return evaluation->values[evaluation->depth - 1 - below_top];
}

/* Moves the top value down past `count` others. */
static void sink(struct evaluation *evaluation, size_t count) {
    if (count >= evaluation->depth) {
        give_up(evaluation, STEP_FAILED);
        return;
    }
    uint64_t *first = &evaluation->values[evaluation->depth - 1 - count];
    uint64_t top = first[count];
    memmove(first + 1, first, count * sizeof *first);
    *first = top;
}

static uint64_t read_register(struct evaluation *evaluation, uint64_t number) {
    const struct cursor *cursor = evaluation->scope->cursor;
    return cursor_knows(cursor, number) ? cursor->registers[number] : give_up(evaluation, STEP_NEEDS_REGISTER);
}

static uint64_t read_memory(struct evaluation *evaluation, uint64_t address, uint64_t size) {
    uint64_t value = 0;
    if (!stack_read(evaluation->scope->stack, address, &value))
        return give_up(evaluation, stack_failure(evaluation->scope->stack, address));
    return size < WORD_BYTES ? value & ((UINT64_C(1) << (8 * size)) - 1) : value;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t atom) {
    uint64_t right = pop(evaluation);
    uint64_t left = pop(evaluation);
    switch (atom) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        return (int64_t)right > 0 ? (uint64_t)((int64_t)left / (int64_t)right) : give_up(evaluation, STEP_FAILED);
    case DW_OP_mod:
        return right ? left % right : give_up(evaluation, STEP_FAILED);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return give_up(evaluation, STEP_FAILED);
    }
}

/* The value that an operation pushes. */
static uint64_t produce(struct evaluation *evaluation, const struct operation *operation) {
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return (uint64_t)(atom - DW_OP_lit0);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return read_register(evaluation, (uint64_t)(atom - DW_OP_breg0)) + operation->number;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return operation->number;
    switch (atom) {
    case DW_OP_bregx:
        return read_register(evaluation, operation->number) + (uint64_t)operation->number2;
    case DW_OP_call_frame_cfa:
        return evaluation->scope->cfa;
    case DW_OP_dup:
        return peek(evaluation, 0);
    case DW_OP_over:
        return peek(evaluation, 1);
    case DW_OP_pick:
        return peek(evaluation, operation->number);
    case DW_OP_deref:
        return read_memory(evaluation, pop(evaluation), WORD_BYTES);
    case DW_OP_deref_size:
        return read_memory(evaluation, pop(evaluation), operation->number);
    case DW_OP_plus_uconst:
        return pop(evaluation) + operation->number;
    case DW_OP_neg:
        return -pop(evaluation);
    case DW_OP_not:
        return ~pop(evaluation);
    case DW_OP_abs: {
        uint64_t value = pop(evaluation);
        return (int64_t)value < 0 ? -value : value;
    }
    default:
        return combine(evaluation, atom);
    }
}

/* The index of the operation that a branch leads to, or `count` for the end. */
static size_t branch_target(const struct operation *operations, size_t count, const struct operation *branch) {
    enum { BRANCH_BYTES = 3 };
    int offset = branch->offset + BRANCH_BYTES + (int16_t)branch->number;
    size_t index = 0;
    while (index < count && operations[index].offset != offset)
        index++;
    return index;
}

static enum step evaluate(const struct expression_scope *scope, const struct operation *operations, size_t count,
                          uint64_t *value) {
    struct evaluation evaluation = {.scope = scope, .result = STEP_DONE};
    for (size_t next = 0, done = 0; next < count && evaluation.result == STEP_DONE; done++) {
        if (done == OPERATIONS_MAX)
            return STEP_FAILED;
        const struct operation *operation = &operations[next++];
        switch (operation->atom) {
        case DW_OP_nop:
            break;
        case DW_OP_drop:
            pop(&evaluation);
            break;
        case DW_OP_swap:
            sink(&evaluation, 1);
            break;
        case DW_OP_rot:
            sink(&evaluation, 2);
            break;
        case DW_OP_skip:
        case DW_OP_bra:
            if (operation->atom == DW_OP_skip || pop(&evaluation))
                next = branch_target(operations, count, operation);
            break;
        default:
            push(&evaluation, produce(&evaluation, operation));
        }
    }
    *value = pop(&evaluation);
    return evaluation.result;
}

/* Gives what is in the place that a location description describes. */
static enum step fetch(const struct expression_scope *scope, const struct operation *operations, size_t count,
                       uint64_t *value) {
    const struct operation *last = &operations[count - 1];
    if (last->atom == DW_OP_stack_value)
        return evaluate(scope, operations, count - 1, value);
    if (last->atom == DW_OP_regx)
        return evaluate(scope, &(struct operation){.atom = DW_OP_bregx, .number = last->number}, 1, value);

    uint64_t address = 0;
    enum step result = evaluate(scope, operations, count, &address);
    if (result != STEP_DONE)
        return result;
    return stack_read(scope->stack, address, value) ? STEP_DONE : stack_failure(scope->stack, address);
}

/* A damaged file may have corrupted the helper that made the rule. */
static bool is_usable(const struct general_rule *rule, struct expression expression) {
    return expression.recovery == RECOVER_BY_EXPRESSION && expression.count &&
           expression.first + expression.count <= rule->operation_count;
}

enum step expression_find_cfa(struct expression_scope *scope) {
    struct expression cfa = scope->rule->cfa;
    if (!is_usable(scope->rule, cfa))
        return STEP_FAILED;
    return evaluate(scope, scope->rule->operations + cfa.first, cfa.count, &scope->cfa);
}

enum step expression_recover(const struct expression_scope *scope, unsigned number, uint64_t *value) {
    if (number >= REGISTER_COUNT)
        return STEP_FAILED;
    struct expression place = scope->rule->registers[number];
    if (is_usable(scope->rule, place))
        return fetch(scope, scope->rule->operations + place.first, place.count, value);
    *value = scope->cursor->registers[number];
    if (place.recovery == RECOVER_SAME_VALUE)
        return cursor_knows(scope->cursor, number) ? STEP_DONE : STEP_NEEDS_REGISTER;
    return place.recovery == RECOVER_UNDEFINED ? STEP_ROOT : STEP_FAILED;
}
