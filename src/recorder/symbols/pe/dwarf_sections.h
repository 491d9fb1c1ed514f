/* mingw-w64 and clang put DWARF into PE files. libdw reads only ELF, so it gets an ELF image of those sections. Their
 * addresses include the image's base. */
#pragma once

#include "recorder/symbols/elf/elf_file.h"
#include "recorder/symbols/pe/pe_file.h"

/* The lists end in null. */
extern const char *const NAMING_SECTIONS[];
extern const char *const UNWINDING_SECTIONS[];

/* The size of those of the sections that the file has. */
uint64_t dwarf_sections_size(const struct pe_file *file, const char *const *names);

/* Opens `elf` on a copy of the sections. Returns the copy, to be freed after `elf` is closed; null if there is none. */
void *dwarf_sections_open(const struct pe_file *file, const char *const *names, struct elf_file *elf);
