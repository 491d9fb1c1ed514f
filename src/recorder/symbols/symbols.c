#include "recorder/symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "base/memory.h"
#include "recorder/symbols/debug_file.h"
#include "recorder/symbols/debug_info.h"
#include "recorder/symbols/eh_frame.h"
#include "recorder/symbols/perf_map.h"
#include "recorder/symbols/plt.h"
#include "recorder/symbols/symbol_table.h"

enum {
    DEBUG_BUDGET_BYTES = 36 << 20,
    /* The distribution's libraries share only this much of it, since lines in the user's own code matter more. */
    SYSTEM_DEBUG_BUDGET_BYTES = 4 << 20,
};

struct module {
    struct elf_file file;
    struct binary *debug_binary;
    struct elf_file debug_file;
    struct symbol_table symbols, dynamic_symbols;
    struct debug_info *debug_info;
};

struct symbolizer {
    struct map modules;                         /* by binary */
    uint64_t budget_bytes, system_budget_bytes; /* what is left for debug sections */
    uint64_t decoding_budget_bytes;
    struct perf_maps perf_maps;
    struct debug_frame found[SYMBOLS_MAX_INLINED];
};

struct symbolizer *symbolizer_new(void) {
    struct symbolizer *symbolizer = allocate(sizeof *symbolizer);
    symbolizer_set_debug_budget(symbolizer, DEBUG_BUDGET_BYTES);
    symbolizer->system_budget_bytes = SYSTEM_DEBUG_BUDGET_BYTES;
    return symbolizer;
}

void symbolizer_set_debug_budget(struct symbolizer *symbolizer, uint64_t bytes) {
    symbolizer->decoding_budget_bytes = bytes / 3;
    symbolizer->budget_bytes = bytes - symbolizer->decoding_budget_bytes;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    MAP_EACH (entry, symbolizer->modules) {
        struct module *module = map_entry_pointer(entry);
        debug_info_free(module->debug_info);
        symbol_table_free(&module->symbols);
        symbol_table_free(&module->dynamic_symbols);
        elf_file_close(&module->debug_file);
        binary_close(module->debug_binary);
        elf_file_close(&module->file);
        free(module);
    }
    map_free(&symbolizer->modules);
    perf_maps_free(&symbolizer->perf_maps);
    free(symbolizer);
}

static struct debug_info *load_debug_info(struct symbolizer *symbolizer, struct elf_file *file) {
    bool is_system = debug_file_is_system(file->binary);
    uint64_t allowed = symbolizer->budget_bytes;
    if (is_system && allowed > symbolizer->system_budget_bytes)
        allowed = symbolizer->system_budget_bytes;
    uint64_t left = allowed;
    struct debug_info *info = debug_info_load(file, &left);
    symbolizer->budget_bytes -= allowed - left;
    if (is_system)
        symbolizer->system_budget_bytes -= allowed - left;
    return info;
}

static void load_module(struct symbolizer *symbolizer, struct module *module, const struct binary *binary) {
    if (!elf_file_open(&module->file, binary))
        return;
    GElf_Shdr section;
    if (!elf_file_section(&module->file, ".debug_info", &section) &&
        !elf_file_section(&module->file, ".zdebug_info", &section))
        module->debug_binary = debug_file_find(&module->file);
    bool is_split = module->debug_binary && elf_file_open(&module->debug_file, module->debug_binary);

    symbol_table_load(&module->symbols, &module->debug_file, SHT_SYMTAB);
    if (!module->symbols.functions.count) {
        symbol_table_free(&module->symbols);
        symbol_table_load(&module->symbols, &module->file, SHT_SYMTAB);
    }
    symbol_table_load(&module->dynamic_symbols, &module->file, SHT_DYNSYM);
    module->debug_info = load_debug_info(symbolizer, is_split ? &module->debug_file : &module->file);
}

static struct module *module_of(struct symbolizer *symbolizer, const struct binary *binary) {
    struct module *module = map_get_pointer(&symbolizer->modules, (uintptr_t)binary);
    if (!module) {
        module = allocate(sizeof *module);
        map_put_pointer(&symbolizer->modules, (uintptr_t)binary, module);
        load_module(symbolizer, module, binary);
    }
    return module;
}

/* An exported name is the public one, so that table goes first. */
static bool find_symbol(const struct module *module, uint64_t address, struct name_text *name, uint64_t *start) {
    return symbol_table_find(&module->dynamic_symbols, address, name, start) ||
           symbol_table_find(&module->symbols, address, name, start);
}

static void name_by_offset(const struct binary *binary, uint64_t offset, struct name_text *name) {
    char number[32];
    snprintf(number, sizeof number, "%s0x%" PRIx64, binary ? "+" : "", offset);
    name_clear(name);
    if (binary) {
        const char *slash = strrchr(binary->path, '/');
        name_append(name, slash ? slash + 1 : binary->path);
    }
    name_append(name, number);
}

/* Improves on the name and entry that debug information gave, if it gave any. Returns false if there is no name. */
static bool name_outermost(const struct module *module, uint64_t address, struct name_text *name, uint64_t *entry) {
    bool is_described = name->length > 0;
    uint64_t start = address;
    bool named = find_symbol(module, address, name, &start);
    if (is_described)
        return true;
    named = named || plt_find(&module->file, address, name, &start);
    /* Functions in assembly often have a symbol with no size, but call-frame information that gives one. */
    uint64_t symbol_start = 0;
    if (!named && eh_frame_function_start(&module->file, address, &start))
        named = find_symbol(module, start, name, &symbol_start) && symbol_start == start;
    *entry = start;
    return named;
}

/* With no map, nothing tells where one of its functions ends, so all of them count as one. */
static struct source_frame name_jit_code(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address) {
    struct name_text *name = &symbolizer->found->name;
    uint64_t start = 0;
    bool named = perf_map_find(&symbolizer->perf_maps, binary, address, name, &start);
    return (struct source_frame){named ? name->text : "[JIT code]", "", start, .named = named};
}

size_t symbolize(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address,
                 struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    if (binary && binary->is_perf_map) {
        frames[0] = name_jit_code(symbolizer, binary, address);
        return 1;
    }
    struct module *module = binary ? module_of(symbolizer, binary) : NULL;
    struct debug_frame *found = symbolizer->found;
    uint64_t entry = address;
    size_t count = 0;
    if (module && module->debug_info)
        count = debug_info_find(module->debug_info, address, found, &entry, &symbolizer->decoding_budget_bytes);
    if (count == 0) {
        name_clear(&found->name);
        found->file = "";
        found->function_file = NULL;
        found->line = found->function_line = 0;
        count = 1;
    }
    struct debug_frame *outermost = &found[count - 1];
    bool named = module && name_outermost(module, address, &outermost->name, &entry);
    if (!named)
        name_by_offset(binary, entry, &outermost->name);
    /* An inlined function must have the name of its own copy, or the two, and their calls, would be counted apart. */
    for (struct debug_frame *frame = found; frame < outermost; frame++)
        if (frame->copy_address)
            find_symbol(module, frame->copy_address, &frame->name, &(uint64_t){0});

    size_t filled = 0;
    for (const struct debug_frame *frame = found; frame <= outermost; frame++) {
        bool inlined = frame != outermost;
        if (frame->name.length)
            frames[filled++] = (struct source_frame){.function = frame->name.text,
                                                     .file = frame->file,
                                                     .line = frame->line,
                                                     .entry = entry,
                                                     .named = inlined || named,
                                                     .inlined = inlined,
                                                     .function_line = frame->function_line,
                                                     .function_file = frame->function_file};
    }
    return filled;
}
