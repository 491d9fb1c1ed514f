#include "recorder/symbols/rules.h"

#include <dwarf.h>

#include "base/memory.h"
#include "recorder/symbols/eh_frame.h"

enum {
    TABLE_SET_BITS = 13, /* each set holds two rules, the newer first */
    TABLE_RULES = 2 << TABLE_SET_BITS,
    DEBUG_FRAME_MAX_BYTES = 16 << 20,
};

struct module {
    struct elf_file file;
    struct eh_frame eh_frame;
    Dwarf *debug_frame;
    bool tried_eh_frame, tried_debug_frame;
};

static bool is_understood(const GElf_Ehdr *header) {
    if (header->e_ident[EI_CLASS] == ELFCLASS64)
        return header->e_machine == MACHINE;
    return header->e_machine == EM_386 || header->e_machine == EM_ARM;
}

static struct module *module_of(struct rules *rules, const struct binary *binary) {
    struct module *module = map_get_pointer(&rules->modules, (uintptr_t)binary);
    if (module)
        return module;
    module = allocate(sizeof *module);
    map_put_pointer(&rules->modules, (uintptr_t)binary, module);
    if (elf_file_open(&module->file, binary) && !is_understood(&module->file.header))
        elf_file_close(&module->file);
    return module;
}

const struct elf_file *rules_file(struct rules *rules, const struct binary *binary) {
    return &module_of(rules, binary)->file;
}

/* A binary built without exception tables still has some from its start-up code, so each address tries both kinds. */
static Dwarf_Frame *find_frame(struct module *module, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    if (!module->tried_eh_frame) {
        module->tried_eh_frame = true;
        eh_frame_load(&module->eh_frame, &module->file);
    }
    if (module->eh_frame.cfi && dwarf_cfi_addrframe(module->eh_frame.cfi, address, &frame) == 0)
        return frame;

    if (!module->tried_debug_frame) {
        module->tried_debug_frame = true;
        uint64_t size = elf_file_select_debug(&module->file, (const char *const[]){"frame", NULL});
        if (size > 0 && size <= DEBUG_FRAME_MAX_BYTES)
            module->debug_frame = elf_file_begin_dwarf(&module->file);
    }
    Dwarf_CFI *cfi = module->debug_frame ? dwarf_getcfi(module->debug_frame) : NULL;
    return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}

Dwarf_Frame *rules_frame(struct rules *rules, const struct binary *binary, uint64_t address) {
    struct module *module = module_of(rules, binary);
    return module->file.elf ? find_frame(module, address) : NULL;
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

static enum rule_kind classify(Dwarf_Frame *frame, struct rule *rule) {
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
    if (return_register != REGISTER_RETURN)
        return RULE_GENERAL;
    if (count == 0 && operations)
        return RULE_ROOT;
    return simplify(frame, rule) ? RULE_SIMPLE : RULE_GENERAL;
}

static bool keeps_frame(const struct rule *rule) {
    return rule->kind == RULE_GENERAL || rule->kind == RULE_SIGNAL;
}

static bool is_signal_return(const struct elf_file *file, uint64_t address) {
    uint8_t code[CODE_BYTES];
    return MACHINE == EM_AARCH64 && elf_file_read(file, address, code, sizeof code) == sizeof code &&
           machine_is_signal_return(code);
}

static struct rule make_rule(struct module *module, uint64_t address) {
    struct rule rule = {.binary = module->file.binary, .address = address, .kind = RULE_NONE};
    /* A return address is looked up one byte early, and an interrupted instruction where it is. */
    if (is_signal_return(&module->file, address + (address & 1))) {
        rule.kind = RULE_SIGNAL_RETURN;
        return rule;
    }
    Dwarf_Frame *frame = find_frame(module, address);
    if (frame)
        rule.kind = (uint8_t)classify(frame, &rule);
    if (keeps_frame(&rule))
        rule.frame = frame;
    else
        free(frame);
    return rule;
}

static struct rule *find_rule(struct rules *rules, const struct binary *binary, uint64_t address) {
    if (!rules->table)
        rules->table = allocate(TABLE_RULES * sizeof *rules->table);
    uint64_t hash = (address ^ (uint64_t)(uintptr_t)binary << 20) * 0x9E3779B97F4A7C15u;
    struct rule *set = &rules->table[2 * (hash >> (64 - TABLE_SET_BITS))];
    for (struct rule *rule = set; rule < set + 2; rule++)
        if (rule->address == address && rule->binary == binary)
            return rule;

    struct rule made = make_rule(module_of(rules, binary), address);
    if (keeps_frame(&set[1]))
        free(set[1].frame);
    set[1] = set[0];
    set[0] = made;
    return set;
}

const struct rule *rules_find(struct rules *rules, const struct binary *binary, uint64_t address) {
    return find_rule(rules, binary, address);
}

static enum return_site judge_site(const struct elf_file *file, struct rule *rule) {
    if (rule->kind == RULE_SIGNAL || rule->kind == RULE_SIGNAL_RETURN)
        return SITE_CALL;
    if (!file->elf)
        return SITE_UNREADABLE;
    const struct segment *segment = elf_file_segment(file, rule->address);
    if (!segment || !segment->executable)
        return SITE_NO_CALL;

    uint8_t code[CODE_BYTES] = {0};
    uint64_t before = rule->address + 1 - segment->address;
    size_t size = before < sizeof code ? (size_t)before : sizeof code;
    if (elf_file_read(file, rule->address + 1 - size, code + sizeof code - size, size) != size)
        return SITE_UNREADABLE;
    int64_t distance = 0;
    enum call_kind call = machine_call_before(code, &distance);
    if (call != CALL_DIRECT)
        return call == CALL_NONE ? SITE_NO_CALL : SITE_CALL;
    uint64_t target = rule->address + 1 + (uint64_t)distance;
    if (!elf_file_segment(file, target))
        return SITE_NO_CALL;
    if (elf_file_read(file, target, code, sizeof code) == sizeof code && !machine_is_stub(code))
        rule->call_distance = (int32_t)distance;
    return SITE_CALL;
}

static const struct rule *find_site(struct rules *rules, const struct binary *binary, uint64_t address) {
    struct rule *rule = find_rule(rules, binary, address - 1);
    if (!rule->site)
        rule->site = (uint8_t)judge_site(rules_file(rules, binary), rule);
    return rule;
}

enum return_site rules_return_site(struct rules *rules, const struct binary *binary, uint64_t address) {
    return find_site(rules, binary, address)->site;
}

bool rules_call_target(struct rules *rules, const struct binary *binary, uint64_t address, uint64_t *target) {
    int64_t distance = find_site(rules, binary, address)->call_distance;
    *target = address + (uint64_t)distance;
    return distance != 0;
}

void rules_free(struct rules *rules) {
    for (size_t index = 0; rules->table && index < TABLE_RULES; index++)
        if (keeps_frame(&rules->table[index]))
            free(rules->table[index].frame);
    free(rules->table);
    MAP_EACH (entry, rules->modules) {
        struct module *module = map_entry_pointer(entry);
        dwarf_end(module->debug_frame);
        eh_frame_free(&module->eh_frame);
        elf_file_close(&module->file);
        free(module);
    }
    map_free(&rules->modules);
    *rules = (struct rules){0};
}
