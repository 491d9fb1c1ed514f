/* The goal is a DWARF rule, so that one unwinder serves all code. Windows lists the steps of a function's prologue,
 * last first, and undoes them on real registers. Here they are undone on a symbolic stack pointer, which is a register
 * plus an offset. Epilogues have no codes: they must be pops and then a return or a tail call, and are known by that.
 */
#include "recorder/symbols/pe/unwind_codes.h"

#include <dwarf.h>

#include "recorder/symbols/pe/function_table.h"

enum unwind_operation {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    DESCRIBE_EPILOGUE,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR,
    PUSH_MACHINE_FRAME,
};

/* Registers go by the processor's numbers until the rule is written. */
enum { RSP = 4, GENERAL_REGISTERS = 16, MACHINE_FRAME_TO_RSP = 24 };
static const uint8_t DWARF_NUMBERS[GENERAL_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

struct place {
    uint8_t base;
    int64_t offset;
};

struct frame {
    struct place sp; /* at the end: where the return address is */
    struct place saved[GENERAL_REGISTERS];
    uint16_t saved_mask;
    bool was_interrupted; /* the caller's stack pointer is saved too */
};

static struct place above(struct place place, int64_t bytes) {
    return (struct place){place.base, place.offset + bytes};
}

static void note_saved(struct frame *frame, unsigned number, struct place place) {
    frame->saved[number] = place;
    frame->saved_mask |= (uint16_t)(1u << number);
}

static void pop(struct frame *frame, unsigned number) {
    note_saved(frame, number, frame->sp);
    frame->sp.offset += WORD_BYTES;
}

static size_t slots_of(uint16_t code) {
    static const uint8_t SLOTS[16] = {1, 2, 1, 1, 2, 3, 1, 3, 2, 3, 1, 1, 1, 1, 1, 1};
    unsigned operation = code >> 8 & 15;
    return SLOTS[operation] + (size_t)(operation == ALLOCATE_LARGE && code >> 12);
}

/* `done` is how many bytes of the piece have run. A code's low byte is where its instruction ends. */
static bool has_run(uint16_t code, uint64_t done) {
    return (code & 0xFF) <= done;
}

/* The end of the fixed allocation, which saved registers count from. alloca moves the stack pointer further. */
static struct place frame_base(const struct unwind_info *info, uint64_t done, struct place sp) {
    for (size_t index = 0; index < info->code_count; index += slots_of(info->codes[index]))
        if ((info->codes[index] >> 8 & 15) == SET_FRAME_REGISTER && !has_run(info->codes[index], done))
            return sp;
    return info->frame_register ? (struct place){info->frame_register, -(int64_t)info->frame_offset} : sp;
}

static bool undo_codes(const struct unwind_info *info, uint64_t done, struct frame *frame) {
    struct place base = frame_base(info, done, frame->sp);
    for (size_t index = 0; index < info->code_count; index += slots_of(info->codes[index])) {
        const uint16_t *code = &info->codes[index];
        unsigned operand = *code >> 12;
        int64_t near = (int64_t)code[1] * WORD_BYTES;
        int64_t far = code[1] | (int64_t)code[2] << 16;
        if (!has_run(*code, done))
            continue;
        switch (*code >> 8 & 15) {
        case PUSH_REGISTER:
            pop(frame, operand);
            break;
        case ALLOCATE_LARGE:
            frame->sp.offset += operand ? far : near;
            break;
        case ALLOCATE_SMALL:
            frame->sp.offset += (int64_t)(operand + 1) * WORD_BYTES;
            break;
        case SET_FRAME_REGISTER:
            frame->sp = base;
            break;
        case SAVE_REGISTER:
            note_saved(frame, operand, above(base, near));
            break;
        case SAVE_REGISTER_FAR:
            note_saved(frame, operand, above(base, far));
            break;
        case PUSH_MACHINE_FRAME:
            frame->sp.offset += operand ? WORD_BYTES : 0; /* an error code */
            note_saved(frame, RSP, above(frame->sp, MACHINE_FRAME_TO_RSP));
            frame->was_interrupted = true;
            break;
        case DESCRIBE_EPILOGUE:
        case SAVE_VECTOR:
        case SAVE_VECTOR_FAR:
            break;
        default:
            return false;
        }
    }
    return true;
}

static bool undo_prologue(const struct pe_file *file, struct function_entry entry, uint64_t address,
                          struct frame *frame) {
    uint64_t done = address - entry.start;
    for (int links = 0; links < LONGEST_CHAIN; links++, done = UINT64_MAX) {
        struct unwind_info info;
        if (!read_unwind_info(file, entry, &info) || !undo_codes(&info, done, frame))
            return false;
        if (!info.is_chained)
            return true;
        entry = info.parent;
    }
    return false;
}

static bool is_pop(uint8_t byte) {
    return (byte & 0xF8) == 0x58;
}

/* Whether the instruction that ends at `code` could be a pop, or an addition to the stack pointer. */
static bool follows_release(const uint8_t *code) {
    return is_pop(code[-1]) || !memcmp(code - 4, "\x48\x83\xC4", 3) || !memcmp(code - 7, "\x48\x81\xC4", 3);
}

static bool leaves_function(const uint8_t *code, uint64_t address, struct function_entry entry) {
    if (code[0] == 0xC3 || code[0] == 0xC2 || (code[0] == 0xF3 && code[1] == 0xC3))
        return true;
    if (!follows_release(code))
        return false;
    if (code[0] == 0xE9 || code[0] == 0xEB) {
        int64_t distance = code[0] == 0xE9 ? 5 + (int64_t)(int32_t)pe_u32(code + 1) : 2 + (int8_t)code[1];
        return address + (uint64_t)distance <= entry.start || address + (uint64_t)distance >= entry.end;
    }
    bool is_wide = (code[0] & 0xF8) == 0x48; /* the prefix tells a tail call from a switch */
    return code[is_wide] == 0xFF && (is_wide ? (code[2] >> 3 & 7) == 4 : code[1] == 0x25);
}

/* Before its first pop, an epilogue has changed nothing that the prologue's codes rely on. A caller's address lies in
 * the last byte of its call, which no pop or return can follow. */
static bool undo_epilogue(const struct pe_file *file, struct function_entry entry, uint64_t address,
                          struct frame *frame) {
    enum { BEFORE = 8, LONGEST = 2 * GENERAL_REGISTERS, AFTER = LONGEST + 8 };
    uint8_t bytes[BEFORE + AFTER] = {0};
    const uint8_t *code = bytes + BEFORE;
    pe_read(file, address - BEFORE, bytes, BEFORE);
    pe_read_some(file, address, bytes + BEFORE, AFTER);
    struct frame popped = *frame;
    size_t at = 0;
    for (; at < LONGEST && is_pop(code[at + (code[at] == 0x41)]); at++) {
        bool is_high = code[at] == 0x41;
        at += is_high;
        pop(&popped, (code[at] & 7u) + (is_high ? 8 : 0));
    }
    if (!leaves_function(code + at, address + at, entry))
        return false;
    *frame = popped;
    return true;
}

static struct expression add_place(struct general_rule *general, struct place place) {
    general->operations[general->operation_count] =
        (struct operation){DWARF_NUMBERS[place.base], (int32_t)place.offset, 0, DW_OP_bregx};
    return (struct expression){RECOVER_BY_EXPRESSION, general->operation_count++, 1};
}

/* A simple rule could not say that a register is saved right at the CFA, as Microsoft's compiler likes to do. */
void unwind_codes_find_rule(const struct pe_file *file, uint64_t address, struct rule *rule,
                            struct general_rule *general) {
    struct frame frame = {.sp = {RSP, 0}};
    struct function_entry entry;
    bool has_entry = function_entry_before(file, address, &entry) && address < entry.end;
    if (MACHINE != EM_X86_64 ||
        (has_entry && !undo_epilogue(file, entry, address, &frame) && !undo_prologue(file, entry, address, &frame)))
        return;
    rule->kind = frame.was_interrupted ? RULE_SIGNAL : RULE_GENERAL;
    general->cfa = add_place(general, above(frame.sp, WORD_BYTES));
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        general->registers[DWARF_NUMBERS[number]] = frame.saved_mask >> number & 1
                                                        ? add_place(general, frame.saved[number])
                                                        : (struct expression){.recovery = RECOVER_UNDEFINED};
    general->return_register = REGISTER_RETURN;
    general->registers[REGISTER_RETURN] = add_place(general, frame.sp);
}
