#include "recorder/symbols/unwind_32bit.h"

#include "recorder/symbols/expression.h"

enum { I386_SP = 4, I386_FP = 5, I386_PC = 8, ARM_SP = 13, ARM_PC = 15 };

struct processor {
    unsigned sp, pc;    /* the latter is also how many other registers there are */
    uint32_t preserved; /* by a call, with the stack pointer */
};

static const struct processor I386 = {I386_SP, I386_PC, 0xF8};
static const struct processor ARM = {ARM_SP, ARM_PC, 0x2FF0};

/* An x86 program's registers come by the numbers of their 64-bit forms. */
static const uint8_t I386_NUMBERS[] = {0, 2, 1, 3, 6, 7, I386_FP, I386_SP};

static bool read_word(const struct stack_copy *stack, uint64_t address, uint32_t *word) {
    uint64_t offset = address - stack->address;
    if (stack->size < sizeof *word || offset > stack->size - sizeof *word)
        return false;
    memcpy(word, stack->bytes + offset, sizeof *word);
    return true;
}

static void move_to(const struct walk *walk, const struct processor *processor, struct cursor *cursor, uint32_t pc,
                    bool in_call) {
    uint64_t bias = 0;
    cursor->pc = processor == &ARM ? pc & ~1u : pc; /* the low bit marks Thumb code */
    cursor->in_call = in_call;
    uint64_t inside = cursor->pc - in_call;
    cursor->place.binary = walk->find(walk->context, inside, &bias);
    cursor->place.address = cursor->place.binary ? (uint32_t)(inside - bias) : inside;
}

/* Expressions are worked out in 64 bits, of which the low half is right. */
static enum step step_by_tables(const struct walk *walk, const struct processor *processor, struct cursor *cursor,
                                const struct cached_rule *cached) {
    struct cursor callee = *cursor;
    cursor_set(&callee, processor->pc, callee.pc);
    struct expression_scope scope = {walk->stack, &callee, cached->general, .cfa = 0};
    bool is_signal = cached->rule.kind == RULE_SIGNAL;
    if (scope.rule->return_register > processor->pc || expression_find_cfa(&scope) != STEP_DONE)
        return STEP_FAILED;
    scope.cfa = (uint32_t)scope.cfa;
    uint64_t pc = 0;
    enum step result = expression_recover(&scope, scope.rule->return_register, &pc);
    if (result != STEP_DONE)
        return result;
    if (!(uint32_t)pc && cursor_is_in_wine(cursor))
        return STEP_ROOT;

    cursor->known = 0;
    for (unsigned number = 0; number < processor->pc; number++) {
        uint64_t value = 0;
        result =
            is_signal || processor->preserved >> number & 1 ? expression_recover(&scope, number, &value) : STEP_FAILED;
        /* A preserved register is also called undefined if the tables never mention it. */
        if (result == STEP_DONE || (result == STEP_ROOT && cursor_knows(&callee, number)))
            cursor_set(cursor, number, (uint32_t)value);
    }
    if (!is_signal)
        cursor_set(cursor, processor->sp, scope.cfa);
    move_to(walk, processor, cursor, (uint32_t)pc, !is_signal);
    uint64_t callee_sp = callee.registers[processor->sp];
    bool rose = scope.cfa > callee_sp || (scope.cfa == callee_sp && !callee.in_call);
    return is_signal || (rose && cursor->place.binary) ? STEP_DONE : STEP_FAILED;
}

/* A system call goes through the kernel's own code, which has no file, and which pushes three words, ebp last. */
static bool step_out_of_system_call(const struct walk *walk, struct cursor *cursor) {
    struct cursor caller = *cursor;
    uint64_t sp = cursor->registers[I386_SP];
    uint32_t fp = 0;
    uint32_t pc = 0;
    if (cursor->in_call || !read_word(walk->stack, sp, &fp) || !read_word(walk->stack, sp + 12, &pc))
        return false;
    move_to(walk, &I386, &caller, pc, true);
    if (!caller.place.binary ||
        !rules_find(walk->rules, caller.place.binary, caller.place.address)->rule.is_i386_system_call)
        return false;
    cursor_set(&caller, I386_FP, fp);
    cursor_set(&caller, I386_SP, sp + 16);
    *cursor = caller;
    return true;
}

/* Calls are encoded as on x86-64, the only processor whose recorder meets such programs. The code of a Windows program
 * may be encrypted in its file. */
static bool stands_in_call(const struct walk *walk, const struct cursor *cursor) {
    const struct binary *binary = cursor->place.binary;
    enum return_site site = binary ? rules_return_site(walk->rules, binary, cursor->place.address + 1) : SITE_NO_CALL;
    return site == SITE_CALL || (site == SITE_UNREADABLE && binary->is_windows_32bit);
}

static enum step step_by_frame_record(const struct walk *walk, struct cursor *cursor) {
    uint64_t fp = cursor->registers[I386_FP];
    uint32_t next = 0;
    uint32_t pc = 0;
    if (!cursor_knows(cursor, I386_FP))
        return STEP_FAILED;
    if (fp &&
        (fp < cursor->registers[I386_SP] || !read_word(walk->stack, fp, &next) || !read_word(walk->stack, fp + 4, &pc)))
        return STEP_FAILED;
    if (!pc)
        return cursor_is_in_wine(cursor) ? STEP_ROOT : STEP_FAILED;
    cursor->known = 0;
    cursor_set(cursor, I386_FP, next);
    cursor_set(cursor, I386_SP, fp + 8);
    move_to(walk, &I386, cursor, pc, true);
    return stands_in_call(walk, cursor) ? STEP_DONE : STEP_FAILED;
}

/* Where the frame pointer is still the caller's, or is so again, following it would skip the caller. */
static bool step_without_frame(const struct walk *walk, struct cursor *cursor, unsigned return_slot) {
    struct cursor caller = *cursor;
    uint64_t slot = cursor->registers[I386_SP] + 4 * (uint64_t)(return_slot - 1);
    uint32_t pc = 0;
    if (!return_slot || cursor->in_call || !read_word(walk->stack, slot, &pc))
        return false;
    cursor_set(&caller, I386_SP, slot + 4);
    move_to(walk, &I386, &caller, pc, true);
    if (!stands_in_call(walk, &caller))
        return false;
    *cursor = caller;
    return true;
}

static enum step step(const struct walk *walk, const struct processor *processor, struct cursor *cursor) {
    if (!cursor_knows(cursor, processor->sp))
        return STEP_FAILED;
    const struct cached_rule *cached =
        cursor->place.binary ? rules_find(walk->rules, cursor->place.binary, cursor->place.address) : NULL;
    if (cached && cached->general)
        return step_by_tables(walk, processor, cursor, cached);
    if (processor != &I386)
        return STEP_FAILED;
    if (step_without_frame(walk, cursor, cached ? cached->rule.return_slot : 0) ||
        step_out_of_system_call(walk, cursor))
        return STEP_DONE;
    return step_by_frame_record(walk, cursor);
}

size_t unwind_32bit(const struct walk *walk, struct code_address *frames, size_t capacity, bool *whole) {
    const struct stack_copy *stack = walk->stack;
    bool is_x86 = stack->machine_32bit != EM_ARM;
    const struct processor *processor = is_x86 ? &I386 : &ARM;
    struct cursor cursor = {0};
    for (unsigned number = 0; number < processor->pc; number++)
        if (stack->known >> number & 1)
            cursor_set(&cursor, is_x86 ? I386_NUMBERS[number] : number, (uint32_t)stack->registers[number]);
    move_to(walk, processor, &cursor, (uint32_t)stack->pc, stack->pc_is_return_address);

    size_t count = 0;
    enum step result = STEP_DONE;
    while (result == STEP_DONE && count < capacity) {
        frames[count++] = cursor.place;
        result = step(walk, processor, &cursor);
    }
    *whole = result == STEP_ROOT;
    return count;
}
