/* Unwinding rules for 64-bit Windows code. */
#pragma once

#include "recorder/symbols/code/rule.h"
#include "recorder/symbols/pe/pe_file.h"

/* As code_kind.find_rule. */
void unwind_codes_find_rule(const struct pe_file *file, uint64_t address, struct rule *rule,
                            struct general_rule *general);
