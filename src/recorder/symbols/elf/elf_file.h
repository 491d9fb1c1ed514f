/* An ELF binary. It is read and never mapped, since a mapped file that shrinks raises SIGBUS. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/array.h"
#include "recorder/symbols/code/binary_file.h"

struct elf_file {
    const struct binary *binary;
    Elf *elf; /* NULL if the file cannot be used; the functions below then find nothing */
    GElf_Ehdr header;
    ARRAY(struct segment) segments;
    struct segment frame_index; /* .eh_frame_hdr, of size 0 if there is none */
};

/* As code_kind.identify. */
bool elf_identify(struct binary *binary);

/* Fails unless the file is unchanged and has the binary's build id. */
bool elf_file_open(struct elf_file *file, const struct binary *binary);
void elf_file_close(struct elf_file *file);

const struct segment *elf_file_segment(const struct elf_file *file, uint64_t address);
/* As segment_read. */
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size);
/* Finds a section that has contents in this file. */
bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* A section's contents, inflated, which last as long as the file is open. NULL if there are none, or too many bytes. */
const Elf_Data *elf_file_section_data(const struct elf_file *file, const char *name, uint64_t max_bytes);

/* Hides from libdw, which loads every debug section that it sees, all but the `wanted` ones: a list that ends in NULL,
 * of names without their ".debug_". Returns the memory that those will take. */
uint64_t elf_file_select_debug(struct elf_file *file, const char *const *wanted);
/* Loads the selected sections, or returns NULL. */
Dwarf *elf_file_begin_dwarf(struct elf_file *file);
