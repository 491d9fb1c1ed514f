/* MiniDebugInfo, which Fedora and its relatives leave in stripped binaries: the section .gnu_debugdata holds an ELF
 * file, compressed with xz, whose symbol table has the functions that are not exported. */
#pragma once

#include "recorder/symbols/elf/elf_file.h"

/* Returns the inflated file, which lies in memory and is for debug_file_close; or NULL. */
struct binary *mini_debug_open(const struct elf_file *file);
