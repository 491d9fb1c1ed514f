/* One thread's view of a binary. It reads and never maps, since a mapped file that shrinks raises SIGBUS. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/array.h"
#include "recorder/symbols/binary.h"

struct segment {
    uint64_t address, offset, size;
    bool executable;
};

struct elf_file {
    const struct binary *binary;
    Elf *elf; /* NULL if the file cannot be used; the functions below then find nothing */
    GElf_Ehdr header;
    ARRAY(struct segment) segments;
    struct segment frame_index; /* .eh_frame_hdr, of size 0 if there is none */
};

/* Returns a new handle, or NULL unless the file is ELF, is unchanged and has the binary's build id. */
Elf *elf_open_checked(const struct binary *binary);
/* Returns the id's size, or 0. */
size_t elf_read_build_id(Elf *elf, uint8_t build_id[BUILD_ID_MAX]);

bool elf_file_open(struct elf_file *file, const struct binary *binary);
void elf_file_close(struct elf_file *file);

const struct segment *elf_file_segment(const struct elf_file *file, uint64_t address);
/* Reads what is loaded at `address`, up to the end of its segment at most, and returns how many bytes that was. */
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size);
/* Finds a section that has contents in this file. */
bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Hides from libdw, which loads every debug section that it sees, all but the `wanted` ones: a list that ends in NULL,
 * of names without their ".debug_". Returns the memory that those will take. */
uint64_t elf_file_select_debug(struct elf_file *file, const char *const *wanted);
/* Loads the selected sections, or returns NULL. */
Dwarf *elf_file_begin_dwarf(struct elf_file *file);
