#include "recorder/symbols/elf/elf_code.h"

#include "base/memory.h"
#include "recorder/symbols/code/spin_loop.h"
#include "recorder/symbols/elf/call_frames.h"
#include "recorder/symbols/elf/elf_names.h"

/* Unwinding and naming each have their own view of the file, as they hide different sections from libdw. */
struct elf_code {
    struct call_frames call_frames;
    struct elf_names *names; /* loaded at the first use */
};

static void *load(const struct binary *binary) {
    struct elf_file file;
    if (!elf_file_open(&file, binary))
        return NULL;
    struct elf_code *code = allocate(sizeof *code);
    code->call_frames.file = file;
    return code;
}

static void unload(void *state) {
    struct elf_code *code = state;
    call_frames_free(&code->call_frames);
    if (code->names)
        elf_names_free(code->names);
    free(code);
}

static const struct segment *find_segment(void *state, uint64_t address) {
    struct elf_code *code = state;
    return elf_file_segment(&code->call_frames.file, address);
}

static bool find_function(void *state, uint64_t address, uint64_t *start) {
    struct elf_code *code = state;
    return eh_frame_function_start(&code->call_frames.file, address, start);
}

static void find_rule(void *state, uint64_t address, struct rule *rule, struct general_rule *general) {
    struct elf_code *code = state;
    call_frames_find(&code->call_frames, address, rule, general);
}

static bool spins_at(const struct elf_file *file, uint64_t address) {
    uint8_t code[2 * SPIN_REACH_BYTES] = {0};
    return file->header.e_machine == MACHINE &&
           elf_file_read(file, address - SPIN_REACH_BYTES, code, sizeof code) > SPIN_REACH_BYTES && is_spin_loop(code);
}

static size_t name(void *state, uint64_t address, struct debug_budget *budget,
                   struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    struct elf_code *code = state;
    if (!code->names)
        code->names = elf_names_load(code->call_frames.file.binary, budget);
    size_t count = elf_names_find(code->names, address, budget, frames);
    frames[0].spins = spins_at(&code->call_frames.file, address);
    return count;
}

const struct code_kind ELF_CODE = {elf_identify, load, unload, find_segment, find_function, find_rule, name, NULL};
