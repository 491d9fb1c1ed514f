#include "recorder/symbols/pdb/pdb_code.h"

#include "base/memory.h"
#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/pdb/llvm_symbolizer.h"

struct pdb_code {
    const struct binary *binary;
    struct pdb_header header;
    struct llvm_symbolizer tool;
    bool tried_tool;
    struct name_text functions[SYMBOLS_MAX_INLINED], files[SYMBOLS_MAX_INLINED];
};

static bool identify(struct binary *binary) {
    struct pdb_header header;
    if (binary->build_id_size || !pdb_read_header(binary, &header))
        return false;
    memcpy(binary->build_id, header.id, sizeof header.id);
    binary->build_id_size = sizeof header.id;
    binary->contents = BINARY_WITH_LINES;
    return true;
}

static void *load(const struct binary *binary) {
    struct pdb_header header;
    if (!pdb_read_header(binary, &header))
        return NULL;
    struct pdb_code *code = allocate(sizeof *code);
    code->binary = binary;
    code->header = header;
    return code;
}

static void unload(void *state) {
    llvm_symbolizer_stop(&((struct pdb_code *)state)->tool);
    free(state);
}

static const struct segment *find_segment(void *state, uint64_t address) {
    (void)state, (void)address;
    return NULL;
}

static bool find_function(void *state, uint64_t address, uint64_t *start) {
    (void)state;
    *start = address;
    return false;
}

static void find_rule(void *state, uint64_t address, struct rule *rule, struct general_rule *general) {
    (void)state, (void)address, (void)rule, (void)general;
}

/* Cuts a long line short. Returns false at the end of an answer. */
static bool read_line(FILE *answers, char line[SYMBOL_MAX_BYTES]) {
    size_t length = 0;
    for (int letter; (letter = getc(answers)) != EOF && letter != '\n';)
        if (length < SYMBOL_MAX_BYTES - 1)
            line[length++] = (char)letter;
    line[length] = '\0';
    return length;
}

/* Returns the line. Windows takes either kind of slash, and the rest of judder knows one. */
static uint32_t parse_place(char *place, struct name_text *file) {
    char *colon = NULL;
    for (int fields = 0; fields < 2 && (colon = strrchr(place, ':')); fields++)
        *colon = '\0';
    for (char *slash = place; (slash = strchr(slash, '\\'));)
        *slash = '/';
    name_clear(file);
    if (!colon || !strcmp(place, "??"))
        return 0;
    name_append(file, place);
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* A function that the PDB describes may come by its plain name, and any other by the linker's. */
static void parse_function(const struct pdb_code *code, const char *symbol, struct name_text *function) {
    if (!strcmp(symbol, "??"))
        symbol = "";
    demangle(code->header.is_32bit ? without_x86_prefix(symbol) : symbol, function);
}

static size_t name(void *state, uint64_t address, struct debug_budget *budget,
                   struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    struct pdb_code *code = state;
    if (budget && !code->tried_tool)
        llvm_symbolizer_start(&code->tool, code->binary, &code->header);
    code->tried_tool = true;
    size_t count = 0;
    char symbol[SYMBOL_MAX_BYTES];
    char place[SYMBOL_MAX_BYTES];
    frames[0] = (struct source_frame){"", "", .entry = address};
    if (!llvm_symbolizer_ask(&code->tool, address))
        return 1;
    /* Of too long a chain, the outermost function takes the last place. */
    while (read_line(code->tool.answers, symbol) && read_line(code->tool.answers, place)) {
        size_t index = count < SYMBOLS_MAX_INLINED ? count++ : count - 1;
        parse_function(code, symbol, &code->functions[index]);
        frames[index] = (struct source_frame){code->functions[index].text, code->files[index].text,
                                              .line = parse_place(place, &code->files[index]),
                                              .named = code->functions[index].length > 0};
        if (index)
            frames[index - 1].inlined = true;
    }
    return count ? count : 1;
}

const struct code_kind PDB_CODE = {identify, load, unload, find_segment, find_function, find_rule, name, NULL};
