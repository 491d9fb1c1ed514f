/* The exception tables, which even a stripped binary keeps. */
#pragma once

#include "recorder/symbols/elf/elf_file.h"

/* Finds the start of the function that holds `address`. Searches the index on disk, and so takes no memory. */
bool eh_frame_function_start(const struct elf_file *file, uint64_t address, uint64_t *start);

struct eh_frame {
    Dwarf_CFI *cfi; /* NULL if there are no tables */
    Elf *excerpt;
    void *excerpt_bytes;
};

void eh_frame_load(struct eh_frame *tables, const struct elf_file *file);
void eh_frame_free(struct eh_frame *tables);
