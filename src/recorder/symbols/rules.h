/* How to get from a frame to its caller at each address: asked of libdw once, then cached in a table of fixed size. */
#pragma once

#include "base/map.h"
#include "recorder/symbols/elf_file.h"
#include "recorder/symbols/machine.h"

enum rule_kind {
    RULE_NONE,          /* no tables cover the address */
    RULE_SIMPLE,        /* the canonical frame address (CFA) is a register plus an offset, and registers lie near it */
    RULE_GENERAL,       /* anything else, kept in libdw's form */
    RULE_SIGNAL,        /* as RULE_GENERAL, but the next frame was interrupted, and made no call */
    RULE_SIGNAL_RETURN, /* a trampoline known by its instructions, with the kernel's record on the stack */
    RULE_ROOT,          /* the tables say that there is no caller */
};

struct rule {
    const struct binary *binary;
    uint64_t address;
    union {
        int16_t saved_words[SAVED_COUNT]; /* RULE_SIMPLE: from the CFA to each of SAVED_REGISTERS; 0 if untouched */
        Dwarf_Frame *frame;               /* RULE_GENERAL and RULE_SIGNAL */
    };
    int32_t cfa_offset;
    int32_t call_distance; /* set with `site`: from the next byte to the function called, or 0 if that is not known */
    uint8_t cfa_register;
    uint8_t kind;
    uint8_t site; /* an enum return_site for the next byte, or 0 until somebody asks */
};

enum return_site {
    SITE_CALL = 1,   /* follows a call, or is a signal trampoline */
    SITE_NO_CALL,    /* so no return address */
    SITE_UNREADABLE, /* the file is gone or has changed */
};

/* A zeroed one is empty. */
struct rules {
    struct rule *table;
    struct map modules; /* by binary */
};

void rules_free(struct rules *rules);

/* The result lasts until the next call of any function here. */
const struct rule *rules_find(struct rules *rules, const struct binary *binary, uint64_t address);

/* The same in libdw's own form, not cached, for the caller to free. Null where no tables cover the address. */
Dwarf_Frame *rules_frame(struct rules *rules, const struct binary *binary, uint64_t address);

/* Judges whether a call could return to `address`. */
enum return_site rules_return_site(struct rules *rules, const struct binary *binary, uint64_t address);

/* Finds the function that the call before `address` goes to, unless it is indirect or goes through a stub. */
bool rules_call_target(struct rules *rules, const struct binary *binary, uint64_t address, uint64_t *target);

/* For reading the binary's code. */
const struct elf_file *rules_file(struct rules *rules, const struct binary *binary);
