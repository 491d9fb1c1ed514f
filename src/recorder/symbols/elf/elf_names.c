#include "recorder/symbols/elf/elf_names.h"

#include "base/memory.h"
#include "recorder/symbols/elf/debug_file.h"
#include "recorder/symbols/elf/debug_names.h"
#include "recorder/symbols/elf/eh_frame.h"
#include "recorder/symbols/elf/mini_debug.h"
#include "recorder/symbols/elf/plt.h"
#include "recorder/symbols/elf/symbol_table.h"
#include "wire/session.h"

struct elf_names {
    struct elf_file file;
    struct binary *debug_binary;
    struct elf_file debug_file;
    struct symbol_table symbols, dynamic_symbols;
    struct debug_names debug_names;
};

static void load_symbols(struct elf_names *names, const struct elf_file *file) {
    if (names->symbols.functions.count)
        return;
    symbol_table_free(&names->symbols);
    symbol_table_load(&names->symbols, file, SHT_SYMTAB);
}

/* Nearly every run has a sample in the loader, whose debug information takes longer to unpack than all else that a
 * short run needs. The agent's frames are left out of stacks. */
static bool is_worth_lines(const struct binary *binary) {
    const char *slash = strrchr(binary->path, '/');
    const char *name = slash ? slash + 1 : binary->path;
    return strncmp(name, "ld-linux", strlen("ld-linux")) != 0 && strcmp(name, JD_AGENT_FILE) != 0;
}

struct elf_names *elf_names_load(const struct binary *binary, struct debug_budget *budget) {
    struct elf_names *names = allocate(sizeof *names);
    if (!elf_file_open(&names->file, binary))
        return names;
    if (budget && binary->contents != BINARY_WITH_LINES)
        names->debug_binary = debug_file_find(&names->file);
    bool is_split = names->debug_binary && elf_file_open(&names->debug_file, names->debug_binary);

    load_symbols(names, &names->debug_file);
    load_symbols(names, &names->file);
    if (budget && !names->debug_binary && !names->symbols.functions.count) {
        names->debug_binary = mini_debug_open(&names->file);
        if (names->debug_binary && elf_file_open(&names->debug_file, names->debug_binary))
            load_symbols(names, &names->debug_file);
    }
    symbol_table_load(&names->dynamic_symbols, &names->file, SHT_DYNSYM);
    struct elf_file *described = is_split ? &names->debug_file : &names->file;
    if (budget && is_worth_lines(binary))
        debug_names_load(&names->debug_names, budget, described, debug_file_is_system(described->binary));
    return names;
}

void elf_names_free(struct elf_names *names) {
    debug_names_free(&names->debug_names);
    symbol_table_free(&names->symbols);
    symbol_table_free(&names->dynamic_symbols);
    elf_file_close(&names->debug_file);
    debug_file_close(names->debug_binary);
    elf_file_close(&names->file);
    free(names);
}

/* An exported name is the public one, so that table goes first. */
static bool find_symbol(void *context, uint64_t address, struct name_text *name, uint64_t *start) {
    const struct elf_names *names = context;
    return symbol_table_find(&names->dynamic_symbols, address, name, start) ||
           symbol_table_find(&names->symbols, address, name, start);
}

static bool name_function(void *context, uint64_t address, struct name_text *name, uint64_t *start) {
    struct elf_names *names = context;
    *start = address;
    if (find_symbol(names, address, name, start) || plt_find(&names->file, address, name, start))
        return true;
    /* Functions in assembly often have a symbol with no size, but call-frame information that gives one. */
    uint64_t symbol_start = 0;
    return eh_frame_function_start(&names->file, address, start) && find_symbol(names, *start, name, &symbol_start) &&
           symbol_start == *start;
}

size_t elf_names_find(struct elf_names *names, uint64_t address, struct debug_budget *budget,
                      struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    struct symbol_finder symbols = {find_symbol, name_function, names};
    return debug_names_find(&names->debug_names, &symbols, address, budget, frames);
}
