/* Unwinding rules from call-frame information: .eh_frame, or else .debug_frame. */
#pragma once

#include "recorder/symbols/code/rule.h"
#include "recorder/symbols/elf/eh_frame.h"

/* Open the file, and zero the rest. Each table is loaded at its first use. */
struct call_frames {
    struct elf_file file;
    struct eh_frame eh_frame;
    Dwarf *debug_frame;
    bool tried_eh_frame, tried_debug_frame;
};

/* As code_kind.find_rule. */
void call_frames_find(struct call_frames *tables, uint64_t address, struct rule *rule, struct general_rule *general);
void call_frames_free(struct call_frames *tables);
