/* Any bytes as a PE file, which is then unwound and named at the start of each section of code and around its
 * functions; as the headers of a PDB; and as a symbol to demangle.
 *
 * The DWARF sections are copied out, but libdw is not run on them: it may crash on damage, and so has a process of its
 * own in judder. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/symbols/pdb/pdb_file.h"
#include "recorder/symbols/pe/dwarf_sections.h"
#include "recorder/symbols/pe/pe_code.h"
#include "recorder/symbols/pe/pe_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum { MOST_SECTIONS = 3, ADDRESSES = 48 };

static void require(bool holds) {
    if (!holds)
        abort();
}

static void ask_about(void *state, uint64_t address, bool has_call_frames) {
    static struct general_rule *general;
    general = general ? general : allocate(sizeof *general + RULE_OPERATIONS_MAX * sizeof *general->operations);
    struct rule rule = {0};
    *general = (struct general_rule){0};
    if (!has_call_frames)
        PE_CODE.find_rule(state, address, &rule, general);
    require(!rule_is_general(&rule) || general->cfa.first < general->operation_count);
    PE_CODE.find_function(state, address, &(uint64_t){0});
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    require(PE_CODE.name(state, address, NULL, frames) == 1);
    require(frames->named == (frames->function[0] != '\0') && strlen(frames->function) < NAME_MAX_BYTES);
}

static void copy_dwarf(const struct pe_file *file, const char *const *names) {
    struct elf_file elf;
    void *image = dwarf_sections_open(file, names, &elf);
    require(!image || elf.elf);
    elf_file_close(&elf);
    free(image);
}

static void read_as_pe(struct binary *binary) {
    struct pe_file file;
    if (!PE_CODE.identify(binary))
        return;
    void *state = PE_CODE.load(binary);
    require(state && pe_file_open(&file, binary) && binary->build_id_size);
    bool has_call_frames = file.is_32bit && dwarf_sections_size(&file, UNWINDING_SECTIONS);
    for (size_t index = 0; index < file.sections.count && index < MOST_SECTIONS; index++) {
        const struct segment *section = &file.sections.items[index].rest;
        for (uint64_t step = 0; step < (section->executable ? ADDRESSES : 1); step++)
            ask_about(state, section->address + section->size * step / (ADDRESSES - 1), has_call_frames);
    }
    copy_dwarf(&file, NAMING_SECTIONS);
    copy_dwarf(&file, UNWINDING_SECTIONS);
    pe_file_close(&file);
    PE_CODE.unload(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct binary binary = binary_describe("input", NULL, NULL, 0);
    binary.fd = memfd_create("input", 0);
    struct stat status;
    require(write(binary.fd, bytes, size) == (ssize_t)size && !fstat(binary.fd, &status));
    binary.size = size;
    binary.modified = status.st_mtim;
    read_as_pe(&binary);
    pdb_read_header(&binary, &(struct pdb_header){0});
    binary_release(&binary);

    char *symbol = strndup((const char *)bytes, size);
    struct name_text name;
    require(symbol);
    if (symbol[0] == '?')
        demangle(symbol, &name);
    free(symbol);
    return 0;
}
