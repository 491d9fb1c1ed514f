/* Unwinding rules: how to get from the frame at one address to the caller's frame. The terms are DWARF's. The canonical
 * frame address (CFA) is the caller's stack pointer, and saved registers are found from there. Rules are plain data,
 * since they pass from the helper process to the recorder. */
#pragma once

#include "recorder/symbols/code/machine.h"

enum rule_kind {
    RULE_NONE,          /* no tables cover the address, so frame pointers are followed */
    RULE_SIMPLE,        /* the CFA is a register plus an offset, and the saved registers lie near the CFA */
    RULE_GENERAL,       /* anything else, and all 32-bit code: see struct general_rule */
    RULE_SIGNAL,        /* as RULE_GENERAL, but the next frame was interrupted, and made no call */
    RULE_SIGNAL_RETURN, /* a trampoline known by its instructions, with the kernel's record on the stack */
    RULE_ROOT,          /* the tables say that there is no caller */
};

/* Whether a call could return to the byte after a rule's address. */
enum return_site {
    SITE_UNREADABLE, /* the file is gone or has changed */
    SITE_CALL,       /* the byte follows a call, or starts a signal trampoline */
    SITE_NO_CALL,
};

/* A zeroed rule says that nothing is known. A kind of code fills in the members up to `kind`. */
struct rule {
    int16_t saved_words[SAVED_COUNT]; /* RULE_SIMPLE: from the CFA to each of SAVED_REGISTERS; 0 if untouched */
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    uint8_t site;
    bool is_i386_system_call; /* the call is "call *%gs:0x10" */
    uint8_t return_slot; /* 32-bit x86, at an instruction with no frame record: the return address's word, from 1 */
    bool has_function;   /* the next two members are known */
    uint32_t function_offset; /* from the start of the function to the address */
    uint32_t frame_bytes;     /* RULE_SIMPLE: from the stack pointer to the CFA, as guessed from the prologue */
    int32_t call_distance;    /* from the next byte to the function called; 0 if indirect, or through a stub */
};

enum { RULE_OPERATIONS_MAX = 255 };

/* One operation of a DWARF expression. */
struct operation {
    uint64_t number;
    int32_t number2;
    uint16_t offset; /* in bytes from the start of the expression, for branches */
    uint8_t atom;    /* DW_OP_... */
};

enum recovery {
    RECOVER_NEVER,     /* the tables are damaged, or too long */
    RECOVER_UNDEFINED, /* also said of a preserved register that the tables never mention */
    RECOVER_SAME_VALUE,
    RECOVER_BY_EXPRESSION,
};

struct expression {
    uint8_t recovery;
    uint8_t first, count; /* in the rule's operations */
};

/* An expression for the CFA's value, and one for the place of each of the caller's registers. */
struct general_rule {
    uint8_t return_register, operation_count;
    struct expression cfa, registers[REGISTER_COUNT];
    struct operation operations[]; /* at most RULE_OPERATIONS_MAX */
};

static inline bool rule_is_general(const struct rule *rule) {
    return rule->kind == RULE_GENERAL || rule->kind == RULE_SIGNAL;
}
