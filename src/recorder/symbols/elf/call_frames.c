#include "recorder/symbols/elf/call_frames.h"

#include <dwarf.h>

enum { DEBUG_FRAME_MAX_BYTES = 16 << 20 };

static bool is_understood(const GElf_Ehdr *header) {
    if (header->e_ident[EI_CLASS] == ELFCLASS64)
        return header->e_machine == MACHINE;
    return header->e_machine == EM_386 || header->e_machine == EM_ARM;
}

/* A binary built without exception tables still has some from its start-up code, so each address tries both kinds. */
static Dwarf_Frame *find_frame(struct call_frames *tables, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    if (!tables->tried_eh_frame) {
        tables->tried_eh_frame = true;
        eh_frame_load(&tables->eh_frame, &tables->file);
    }
    if (tables->eh_frame.cfi && dwarf_cfi_addrframe(tables->eh_frame.cfi, address, &frame) == 0)
        return frame;

    if (!tables->tried_debug_frame) {
        tables->tried_debug_frame = true;
        uint64_t size = elf_file_select_debug(&tables->file, (const char *const[]){"frame", NULL});
        if (size > 0 && size <= DEBUG_FRAME_MAX_BYTES)
            tables->debug_frame = elf_file_begin_dwarf(&tables->file);
    }
    Dwarf_CFI *cfi = tables->debug_frame ? dwarf_getcfi(tables->debug_frame) : NULL;
    return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}

/* Fails unless the register is untouched or saved near the CFA. "Undefined" counts as untouched, because libdw also
 * says so of preserved registers that the tables never mention. */
static bool find_saved_words(Dwarf_Frame *frame, int number, int16_t *words) {
    Dwarf_Op storage[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    *words = 0;
    if (dwarf_frame_register(frame, number, storage, &operations, &count) != 0)
        return false;
    if (count == 0)
        return true;
    if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa || operations[1].atom != DW_OP_plus_uconst)
        return false;
    int64_t offset = (int64_t)operations[1].number;
    *words = (int16_t)(offset / WORD_BYTES);
    return offset < 0 && (int64_t)*words * WORD_BYTES == offset;
}

static bool caller_sp_is_cfa(Dwarf_Frame *frame) {
    Dwarf_Op storage[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, REGISTER_SP, storage, &operations, &count) != 0)
        return false;
    return count == 0 ||
           (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_stack_value);
}

static bool simplify(Dwarf_Frame *frame, struct rule *rule) {
    static const uint8_t saved[] = {SAVED_REGISTERS};
    Dwarf_Op *cfa = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= REGISTER_COUNT || cfa->number2 > INT32_MAX || !caller_sp_is_cfa(frame))
        return false;
    rule->cfa_register = (uint8_t)cfa->number;
    rule->cfa_offset = (int32_t)cfa->number2;
    for (size_t index = 0; index < SAVED_COUNT; index++)
        if (!find_saved_words(frame, saved[index], &rule->saved_words[index]))
            return false;
    return true;
}

static enum rule_kind classify(Dwarf_Frame *frame, bool is_32bit, struct rule *rule) {
    Dwarf_Op storage[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_register(frame, return_register, storage, &operations, &count) != 0)
        return RULE_NONE;
    if (is_signal)
        return RULE_SIGNAL;
    if (is_32bit || return_register != REGISTER_RETURN)
        return RULE_GENERAL;
    if (count == 0 && operations)
        return RULE_ROOT;
    return simplify(frame, rule) ? RULE_SIMPLE : RULE_GENERAL;
}

static struct expression add_expression(struct general_rule *general, const Dwarf_Op *operations, size_t count) {
    if (!count)
        return (struct expression){.recovery = operations ? RECOVER_UNDEFINED : RECOVER_SAME_VALUE};
    if (count > (size_t)(RULE_OPERATIONS_MAX - general->operation_count))
        return (struct expression){.recovery = RECOVER_NEVER};
    struct expression expression = {RECOVER_BY_EXPRESSION, general->operation_count, (uint8_t)count};
    for (const Dwarf_Op *from = operations; from < operations + count; from++)
        general->operations[general->operation_count++] =
            (struct operation){from->number, (int32_t)from->number2, (uint16_t)from->offset, from->atom};
    return expression;
}

static void copy_expressions(Dwarf_Frame *frame, struct general_rule *general) {
    Dwarf_Op storage[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    general->return_register = (uint8_t)dwarf_frame_info(frame, NULL, NULL, NULL);
    if (dwarf_frame_cfa(frame, &operations, &count) == 0)
        general->cfa = add_expression(general, operations, count);
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (dwarf_frame_register(frame, number, storage, &operations, &count) == 0)
            general->registers[number] = add_expression(general, operations, count);
}

static bool is_signal_return(const struct elf_file *file, uint64_t address) {
    uint8_t code[CODE_BYTES];
    return MACHINE == EM_AARCH64 && elf_file_read(file, address, code, sizeof code) == sizeof code &&
           machine_is_signal_return(code);
}

void call_frames_find(struct call_frames *tables, uint64_t address, struct rule *rule, struct general_rule *general) {
    if (!is_understood(&tables->file.header))
        return;
    /* A return address is looked up one byte early, and an interrupted instruction where it is. */
    if (is_signal_return(&tables->file, address + (address & 1))) {
        rule->kind = RULE_SIGNAL_RETURN;
        return;
    }
    Dwarf_Frame *frame = find_frame(tables, address);
    if (frame)
        rule->kind = (uint8_t)classify(frame, tables->file.header.e_ident[EI_CLASS] != ELFCLASS64, rule);
    if (rule_is_general(rule))
        copy_expressions(frame, general);
    free(frame);
}

void call_frames_free(struct call_frames *tables) {
    dwarf_end(tables->debug_frame);
    eh_frame_free(&tables->eh_frame);
    elf_file_close(&tables->file);
}
