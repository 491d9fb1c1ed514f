/* The functions of an ELF symbol table, by address. Their names, which are most of its size, stay on disk. */
#pragma once

#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/code/ranges.h"
#include "recorder/symbols/elf/elf_file.h"

/* A zeroed table is empty. */
struct symbol_table {
    const struct binary *binary;
    uint64_t names_offset, names_size;
    range_table functions;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. The file's binary must outlive the table. */
void symbol_table_load(struct symbol_table *table, const struct elf_file *file, uint32_t type);
void symbol_table_free(struct symbol_table *table);

/* Gives the most public name of the function that holds `address`. A symbol with no size holds one byte. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct name_text *name, uint64_t *start);
