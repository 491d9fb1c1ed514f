#include "recorder/symbols/cursor.h"

#include "recorder/symbols/expression.h"
#include "wire/jit_frame.h"

enum { UNVERIFIED_RECORDS_MAX = 256 };

static const uint8_t saved_registers[] = {SAVED_REGISTERS};

static void move_to(const struct walk *walk, struct cursor *cursor, uint64_t pc, bool in_call) {
    uint64_t bias = 0;
    cursor->pc = machine_plain_address(pc);
    cursor->in_call = in_call;
    /* A call that never returns can be its function's last instruction, so look inside the call. */
    uint64_t inside = cursor->pc - in_call;
    cursor->place.binary = walk->find(walk->context, inside, &bias);
    cursor->place.address = cursor->place.binary ? inside - bias : inside;
}

void cursor_start(const struct walk *walk, struct cursor *cursor) {
    memcpy(cursor->registers, walk->stack->registers, sizeof cursor->registers);
    cursor->known = walk->stack->known;
    cursor->sp_is_lower_bound = false;
    move_to(walk, cursor, walk->stack->pc, walk->stack->pc_is_return_address);
    if (!HAS_LINK_REGISTER)
        cursor->known &= ~(1u << REGISTER_RETURN);
}

/* The registers that a caller may rely on after a call. */
static uint32_t preserved_registers(void) {
    uint32_t mask = 1u << REGISTER_SP;
    for (size_t index = 0; index < SAVED_COUNT - 1; index++)
        mask |= 1u << saved_registers[index];
    return mask;
}

static bool find_jit(const struct walk *walk, uint64_t pc, struct jit_function *function) {
    return walk->find_jit && walk->find_jit(walk->context, pc, function);
}

/* Known JIT code cannot be read either, so any address in it past its start passes. */
static bool returns_to_jit(const struct walk *walk, uint64_t pc) {
    struct jit_function function, next;
    return find_jit(walk, pc - 1, &function) && !(find_jit(walk, pc, &next) && next.start == pc);
}

static enum return_site return_site_at(const struct walk *walk, uint64_t pc) {
    uint64_t bias = 0;
    const struct binary *binary = walk->find(walk->context, pc - 1, &bias);
    if (binary)
        return rules_return_site(walk->rules, binary, pc - bias);
    return find_jit(walk, pc - 1, &(struct jit_function){0}) ? SITE_CALL : SITE_UNREADABLE;
}

/* Whether the frame records from `fp` up lead, through code that cannot be read, to a real return address. */
static bool records_lead_to_call(const struct walk *walk, uint64_t fp, uint64_t sp) {
    for (int count = 0; count < UNVERIFIED_RECORDS_MAX; count++) {
        uint64_t next = 0;
        uint64_t pc = 0;
        if (fp < sp || fp % WORD_BYTES || !stack_read(walk->stack, fp, &next) ||
            !stack_read(walk->stack, fp + WORD_BYTES, &pc) || !pc)
            return false;
        enum return_site site = return_site_at(walk, machine_plain_address(pc));
        if (site != SITE_UNREADABLE)
            return site == SITE_CALL;
        sp = fp + 2 * WORD_BYTES;
        fp = next;
    }
    return false;
}

static bool has_frame_record(const struct walk *walk, const struct cursor *cursor) {
    return cursor_knows(cursor, REGISTER_FP) &&
           records_lead_to_call(walk, cursor->registers[REGISTER_FP], cursor->registers[REGISTER_SP]);
}

/* The next frame up that entered a script, or 0. */
static uint64_t script_entry_above(const struct walk *walk, const struct cursor *cursor) {
    for (size_t index = 0; index < walk->stack->script_entry_count; index++)
        if (walk->stack->script_entries[index] > cursor->registers[REGISTER_SP])
            return walk->stack->script_entries[index];
    return 0;
}

/* Other JIT code, such as a graphics driver's, is told apart by its frame record, which leads to a native caller. */
bool cursor_is_in_script(const struct walk *walk, const struct cursor *cursor) {
    uint64_t entry = cursor->place.binary ? 0 : script_entry_above(walk, cursor);
    uint64_t fp = cursor->registers[REGISTER_FP];
    uint64_t pc = 0;
    uint64_t bias = 0;
    bool has_native_caller = entry && cursor_knows(cursor, REGISTER_FP) && fp + 2 * WORD_BYTES < entry &&
                             stack_read(walk->stack, fp + WORD_BYTES, &pc) &&
                             walk->find(walk->context, machine_plain_address(pc) - 1, &bias);
    return entry && !(has_native_caller && has_frame_record(walk, cursor));
}

static bool can_leave_jit_code(const struct walk *walk, const struct cursor *cursor) {
    return script_entry_above(walk, cursor) || has_frame_record(walk, cursor);
}

/* Moves to the caller, whose registers are already in the cursor, and checks that it is one. */
static enum step return_to(const struct walk *walk, struct cursor *cursor, uint64_t pc, uint64_t callee_sp) {
    /* Only a function that has made no call can be without a frame. */
    uint64_t sp = cursor->registers[REGISTER_SP];
    if (!pc && cursor_is_in_wine(cursor))
        return STEP_ROOT;
    if (!pc || sp < callee_sp || (sp == callee_sp && cursor->in_call && !HAS_LINK_REGISTER))
        return STEP_FAILED;
    cursor->known &= preserved_registers();
    cursor->sp_is_lower_bound = false;
    move_to(walk, cursor, pc, true);
    if (!cursor->place.binary)
        return returns_to_jit(walk, cursor->pc) || can_leave_jit_code(walk, cursor) ? STEP_DONE : STEP_FAILED;
    enum return_site site = rules_return_site(walk->rules, cursor->place.binary, cursor->place.address + 1);
    return site == SITE_NO_CALL ? STEP_FAILED : STEP_DONE;
}

static enum step resume_at(const struct walk *walk, struct cursor *cursor, uint64_t pc) {
    cursor->sp_is_lower_bound = false;
    move_to(walk, cursor, pc, false);
    return cursor->place.binary || can_leave_jit_code(walk, cursor) ? STEP_DONE : STEP_FAILED;
}

static enum step step_by_frame_record(const struct walk *walk, struct cursor *cursor) {
    uint64_t fp = cursor->registers[REGISTER_FP];
    uint64_t next = 0;
    uint64_t pc = 0;
    if (!has_frame_record(walk, cursor) || !stack_read(walk->stack, fp, &next) ||
        !stack_read(walk->stack, fp + WORD_BYTES, &pc))
        return STEP_FAILED;
    cursor->known = 0;
    cursor_set(cursor, REGISTER_FP, next);
    cursor_set(cursor, REGISTER_SP, fp + 2 * WORD_BYTES);
    cursor->sp_is_lower_bound = HAS_LINK_REGISTER;
    move_to(walk, cursor, pc, true);
    return STEP_DONE;
}

static enum step step_over_script(const struct walk *walk, struct cursor *cursor) {
    uint64_t entry = script_entry_above(walk, cursor);
    uint64_t sp = cursor->registers[REGISTER_SP];
    uint64_t fp = 0;
    uint64_t pc = 0;
    if (!stack_read(walk->stack, entry - 2 * WORD_BYTES, &fp) || !stack_read(walk->stack, entry - WORD_BYTES, &pc))
        return stack_failure(walk->stack, entry);
    cursor->known = 0;
    cursor_set(cursor, REGISTER_FP, fp);
    cursor_set(cursor, REGISTER_SP, entry);
    return return_to(walk, cursor, pc, sp);
}

/* V8's built-in routines lie in a binary but have no rules, and many make no frame. Those that do mark it with a small
 * number, where the frame of a caller in JIT code has a pointer. */
static bool is_frameless_builtin(const struct walk *walk, const struct cursor *cursor) {
    enum { LARGEST_FRAME_MARKER = 255 };
    uint64_t pc = 0;
    uint64_t marker = 0;
    return !HAS_LINK_REGISTER && !cursor->in_call && cursor_knows(cursor, REGISTER_FP) &&
           stack_read(walk->stack, cursor->registers[REGISTER_SP], &pc) && returns_to_jit(walk, pc) &&
           stack_read(walk->stack, cursor->registers[REGISTER_FP] - WORD_BYTES, &marker) &&
           marker > LARGEST_FRAME_MARKER;
}

/* An enum jd_jit_frame, for code with no unwind rule. */
static unsigned frame_of(const struct walk *walk, const struct cursor *cursor) {
    struct jit_function function;
    if (cursor->place.binary)
        return is_frameless_builtin(walk, cursor) ? JD_FRAME_FIXED : JD_FRAME_RECORD;
    if (!find_jit(walk, cursor->pc - cursor->in_call, &function))
        return JD_FRAME_RECORD;
    return !cursor->in_call && function.start == cursor->pc ? JD_FRAME_FIXED : function.frame;
}

/* Moves the frame pointer up to the record of the call that the code took over, if that is found. */
static void find_continued_frame(const struct walk *walk, struct cursor *cursor) {
    uint64_t fp = cursor->registers[REGISTER_FP];
    uint64_t callers_fp = 0;
    uint64_t word = 0;
    uint64_t pc = 0;
    if (!cursor_knows(cursor, REGISTER_FP) || !stack_read(walk->stack, fp, &callers_fp))
        return;
    for (fp += 2 * WORD_BYTES; stack_read(walk->stack, fp, &word) && fp != callers_fp; fp += WORD_BYTES) {
        if (word == callers_fp && stack_read(walk->stack, fp + WORD_BYTES, &pc) &&
            return_site_at(walk, pc) == SITE_CALL) {
            cursor_set(cursor, REGISTER_FP, fp);
            return;
        }
    }
}

/* A step by the frame pointer would skip the caller of a function that has left that register alone. */
static enum step step_without_rule(const struct walk *walk, struct cursor *cursor) {
    unsigned frame = frame_of(walk, cursor);
    if (frame == JD_FRAME_CONTINUED)
        find_continued_frame(walk, cursor);
    if (frame < JD_FRAME_FIXED || (frame == JD_FRAME_FIXED && cursor->in_call))
        return step_by_frame_record(walk, cursor);
    uint64_t sp = cursor->registers[REGISTER_SP];
    uint64_t slot = sp + (uint64_t)(frame - JD_FRAME_FIXED) * WORD_BYTES;
    uint64_t pc = cursor->registers[REGISTER_RETURN];
    bool has_pc = HAS_LINK_REGISTER ? cursor_knows(cursor, REGISTER_RETURN) : stack_read(walk->stack, slot, &pc);
    if (!has_pc || return_site_at(walk, machine_plain_address(pc)) != SITE_CALL)
        return step_by_frame_record(walk, cursor);
    cursor->known &= 1u << REGISTER_FP;
    cursor_set(cursor, REGISTER_SP, HAS_LINK_REGISTER ? sp : slot + WORD_BYTES);
    return return_to(walk, cursor, pc, sp);
}

static enum step step_simply(const struct walk *walk, struct cursor *cursor, const struct rule *rule) {
    if (!cursor_knows(cursor, rule->cfa_register))
        return STEP_NEEDS_REGISTER;
    uint64_t sp = cursor->registers[REGISTER_SP];
    uint64_t cfa = cursor->registers[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    if (HAS_LINK_REGISTER && cursor->sp_is_lower_bound && rule->cfa_register == REGISTER_SP) {
        /* The frame pointer points at the place where its earlier value is saved. */
        int64_t fp_words = rule->saved_words[SAVED_COUNT - 2];
        if (!fp_words)
            return STEP_FAILED;
        cfa = cursor->registers[REGISTER_FP] - (uint64_t)(fp_words * WORD_BYTES);
    }

    enum step failure = STEP_FAILED;
    for (size_t index = 0; index < SAVED_COUNT; index++) {
        if (!rule->saved_words[index])
            continue;
        unsigned number = saved_registers[index];
        uint64_t slot = cfa + (uint64_t)((int64_t)rule->saved_words[index] * WORD_BYTES);
        uint64_t value = 0;
        if (stack_read(walk->stack, slot, &value)) {
            cursor_set(cursor, number, value);
        } else if (slot >= sp || cursor->in_call) { /* else an epilogue has popped it, which tables need not say */
            cursor->known &= ~(1u << number);
            failure = stack_failure(walk->stack, slot);
        }
    }
    if (!cursor_knows(cursor, REGISTER_RETURN))
        return failure;
    cursor_set(cursor, REGISTER_SP, cfa);
    return return_to(walk, cursor, cursor->registers[REGISTER_RETURN], sp);
}

/* As expression_recover, but a register that has no expression keeps its value, and the stack pointer is the CFA. */
static enum step recover(const struct expression_scope *scope, unsigned number, uint64_t *value) {
    enum step result = expression_recover(scope, number, value);
    if (result == STEP_FAILED || scope->rule->registers[number].recovery == RECOVER_BY_EXPRESSION)
        return result;
    if (number == REGISTER_SP)
        *value = scope->cfa;
    return cursor_knows(scope->cursor, number) && (HAS_LINK_REGISTER || number != REGISTER_RETURN) ? STEP_DONE
                                                                                                   : STEP_FAILED;
}

static enum step step_generally(const struct walk *walk, struct cursor *cursor, const struct cached_rule *cached) {
    struct cursor callee = *cursor;
    if (!HAS_LINK_REGISTER) /* PLT rules read the pc by this number */
        cursor_set(&callee, REGISTER_RETURN, callee.pc);
    struct expression_scope scope = {walk->stack, &callee, cached->general, .cfa = 0};
    enum step result = cursor->sp_is_lower_bound ? STEP_FAILED : expression_find_cfa(&scope);
    if (result != STEP_DONE)
        return result;

    uint64_t pc = 0;
    result = recover(&scope, scope.rule->return_register, &pc);
    if (result != STEP_DONE)
        return result == STEP_PAST_COPY ? result : STEP_FAILED;
    cursor->known = 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value = 0;
        if ((HAS_LINK_REGISTER || number != REGISTER_RETURN) && recover(&scope, number, &value) == STEP_DONE)
            cursor_set(cursor, number, value);
    }
    if (!cursor_knows(cursor, REGISTER_SP))
        return STEP_FAILED;
    if (cached->rule.kind == RULE_SIGNAL)
        return resume_at(walk, cursor, pc);
    return return_to(walk, cursor, pc, callee.registers[REGISTER_SP]);
}

static enum step step_over_signal(const struct walk *walk, struct cursor *cursor) {
    uint64_t slot = cursor->registers[REGISTER_SP] + SIGNAL_REGISTERS_OFFSET;
    uint64_t value = 0;
    if (cursor->sp_is_lower_bound)
        return STEP_FAILED;
    for (unsigned number = 0; number < REGISTER_COUNT; number++, slot += WORD_BYTES) {
        if (!stack_read(walk->stack, slot, &value))
            return stack_failure(walk->stack, slot);
        cursor_set(cursor, number, value);
    }
    if (!stack_read(walk->stack, slot, &value))
        return stack_failure(walk->stack, slot);
    return resume_at(walk, cursor, value);
}

enum step cursor_step(const struct walk *walk, struct cursor *cursor) {
    if (MACHINE == EM_NONE || !cursor_knows(cursor, REGISTER_SP))
        return STEP_FAILED;
    if (cursor_is_in_script(walk, cursor))
        return step_over_script(walk, cursor);
    if (!cursor->place.binary)
        return step_without_rule(walk, cursor);
    const struct cached_rule *cached = rules_find(walk->rules, cursor->place.binary, cursor->place.address);
    switch (cached->rule.kind) {
    case RULE_SIMPLE:
        return step_simply(walk, cursor, &cached->rule);
    case RULE_GENERAL:
    case RULE_SIGNAL:
        return step_generally(walk, cursor, cached);
    case RULE_SIGNAL_RETURN:
        return step_over_signal(walk, cursor);
    case RULE_ROOT:
        return STEP_ROOT;
    default:
        return step_without_rule(walk, cursor);
    }
}
