#include "runtimes/guile/procedures.h"

#include <elf.h>
#include <string.h>

#include "runtimes/guile/images.h"

enum { TYPE_MASK = 0x7F, SYMBOL = 0x05, STRING_BUFFER = 0x27, WIDE_CHARACTERS = 0x400 };
enum { OTHER_GLUE = -1, NO_STUB = -2, LONGEST_STUB_OPERATIONS = 16 };

/* In struct scm_jit_function_data: the distances from there to the procedure's start and end. */
enum { DATA_START = 12, DATA_END = 16 };

/* A stub is not in an image. Its instrument-entry points just past its end, to data that points back. A primitive's
 * stub ends with subr-call, handle-interrupts and return-values. */
int32_t jd_guile_primitive_at(struct jd_memory *memory, uint64_t ip) {
    for (uint64_t back = 0; back < LONGEST_STUB_OPERATIONS && !memory->failed; back++) {
        uint64_t start = ip - back * JD_GUILE_OPERATION;
        if (jd_memory_u32(memory, start) != JD_GUILE_INSTRUMENT_ENTRY)
            continue;
        uint64_t length = jd_memory_u32(memory, start + JD_GUILE_OPERATION);
        uint64_t data = start + length * JD_GUILE_OPERATION;
        if (length <= back || length > LONGEST_STUB_OPERATIONS ||
            data + (uint64_t)(int32_t)jd_memory_u32(memory, data + DATA_START) != start)
            continue;
        uint64_t end = data + (uint64_t)(int32_t)jd_memory_u32(memory, data + DATA_END);
        uint32_t call = jd_memory_u32(memory, end - 3 * (uint64_t)JD_GUILE_OPERATION);
        return (call & 0xFF) == JD_GUILE_SUBR_CALL ? (int32_t)(call >> 8) : OTHER_GLUE;
    }
    return NO_STUB;
}

/* A symbol's characters are Latin-1 or UTF-32. Those of a primitive are nearly always ASCII. */
static void read_symbol(struct jd_memory *memory, uint64_t symbol, char *name) {
    uint64_t buffer =
        (jd_memory_u64(memory, symbol) & TYPE_MASK) == SYMBOL ? jd_memory_u64(memory, symbol + JD_GUILE_WORD) : 0;
    uint64_t tag = buffer ? jd_memory_u64(memory, buffer) : 0;
    uint64_t length = (tag & TYPE_MASK) == STRING_BUFFER ? jd_memory_u64(memory, buffer + JD_GUILE_WORD) : 0;
    size_t width = tag & WIDE_CHARACTERS ? 4 : 1;
    size_t at = 0;
    for (; at < length && at + 1 < JD_GUILE_NAME_BYTES; at++) {
        uint64_t character = jd_memory_number(memory, buffer + 2 * (uint64_t)JD_GUILE_WORD + at * width, width);
        name[at] = (char)(character && character < 0x80 ? character : '?');
    }
    name[at] = '\0';
}

static enum jd_guile_code describe_stub(struct jd_memory *memory, const struct jd_guile_layout *layout, uint64_t ip,
                                        struct jd_guile_procedure *procedure) {
    int32_t number = jd_guile_primitive_at(memory, ip);
    if (number < 0 || !layout->primitive_names)
        return number == NO_STUB ? JD_GUILE_NO_CODE : JD_GUILE_GLUE;
    uint64_t names = jd_memory_u64(memory, layout->primitive_names);
    read_symbol(memory, jd_memory_u64(memory, names + (uint64_t)number * JD_GUILE_WORD), procedure->name);
    procedure->source = (struct jd_guile_source){.first_line = 0};
    return procedure->name[0] ? JD_GUILE_PROCEDURE : JD_GUILE_GLUE;
}

/* The symbols are in the order of their addresses, which count from the start of the text. */
static bool find_symbol(struct jd_memory *memory, const struct jd_guile_image *image, uint64_t offset,
                        Elf64_Sym *symbol) {
    for (uint64_t low = 0, high = (image->symbols_end - image->symbols) / sizeof *symbol; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (!jd_memory_copy(memory, image->symbols + middle * sizeof *symbol, symbol, sizeof *symbol))
            return false;
        if (offset < symbol->st_value)
            high = middle;
        else if (offset - symbol->st_value >= symbol->st_size)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

static enum jd_guile_code describe_in_image(struct jd_memory *memory, const struct jd_guile_image *image, uint64_t ip,
                                            struct jd_guile_procedure *procedure) {
    Elf64_Sym symbol;
    if (!find_symbol(memory, image, ip - image->text, &symbol)) {
        *procedure = (struct jd_guile_procedure){.name = "(unknown)"};
        return JD_GUILE_PROCEDURE;
    }
    jd_memory_text(memory, image->names + symbol.st_name, procedure->name, sizeof procedure->name);
    if (!procedure->name[0])
        strcpy(procedure->name, "(anonymous)");
    jd_guile_find_source(memory, image, image->text + symbol.st_value, ip, &procedure->source);
    return JD_GUILE_PROCEDURE;
}

enum jd_guile_code jd_guile_describe(struct jd_memory *memory, const struct jd_guile_layout *layout, uint64_t ip,
                                     struct jd_guile_procedure *procedure) {
    struct jd_guile_image image;
    enum jd_guile_code code = ip % JD_GUILE_OPERATION           ? JD_GUILE_NO_CODE
                              : jd_guile_in_library(layout, ip) ? JD_GUILE_GLUE
                              : jd_guile_find_image(memory, layout, ip, &image)
                                  ? describe_in_image(memory, &image, ip, procedure)
                                  : describe_stub(memory, layout, ip, procedure);
    return memory->failed ? JD_GUILE_NO_CODE : code;
}
