/* Names the code of an ELF binary, from debug information, symbol tables and the PLT. */
#pragma once

#include "recorder/symbols/code/code_kind.h"

struct elf_names;

/* With no `budget`, no debug information is read, and no separate debug file is looked for. The budget must
 * outlive the result, which gives back what it took when it is freed. */
struct elf_names *elf_names_load(const struct binary *binary, struct debug_budget *budget);
void elf_names_free(struct elf_names *names);

/* As code_kind.name. */
size_t elf_names_find(struct elf_names *names, uint64_t address, struct debug_budget *budget,
                      struct source_frame frames[SYMBOLS_MAX_INLINED]);
