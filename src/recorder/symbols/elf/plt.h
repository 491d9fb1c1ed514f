/* Names the stubs through which a module calls the functions of others. */
#pragma once

#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/elf/elf_file.h"

/* Sets the name, such as "memcpy@plt", and the stub's start. False if the address is in no stub of x86-64. */
bool plt_find(const struct elf_file *file, uint64_t address, struct name_text *name, uint64_t *start);
