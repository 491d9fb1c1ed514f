#include "recorder/symbols/kernel.h"

#include <stdio.h>

#include "base/search.h"
#include "base/units.h"

/* No function is this long, so an address that far from a symbol is in code that has none. */
enum { LONGEST_FUNCTION = 1 << 20 };

struct kernel_symbol {
    uint64_t address;
    const char *name;
};

static int by_address(const void *a, const void *b) {
    return COMPARE(((const struct kernel_symbol *)a)->address, ((const struct kernel_symbol *)b)->address);
}

/* Each line is "ADDRESS TYPE NAME", and perhaps a module. A suffix after a dot marks a compiler's clone. */
static void read_symbols(struct kernel_symbols *kernel) {
    kernel->was_read = true;
    FILE *file = fopen("/proc/kallsyms", "re");
    for (char line[640]; file && fgets(line, sizeof line, file);) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (address && rest[0] == ' ' && rest[1] && strchr("tTwW", rest[1]) && rest[2] == ' ' &&
            strncmp(rest + 3, "__pfx_", 6) != 0)
            ARRAY_PUSH(kernel->symbols, (struct kernel_symbol){address, arena_copy_text(&kernel->names, rest + 3,
                                                                                        strcspn(rest + 3, ".\t\n"))});
    }
    if (file)
        fclose(file);
    ARRAY_SORT(kernel->symbols, by_address);
}

const char *kernel_function_at(struct kernel_symbols *kernel, uint64_t address, uint64_t *entry) {
    if (!kernel->was_read)
        read_symbols(kernel);
    size_t below = PARTITION_POINT(at, kernel->symbols.count, kernel->symbols.items[at].address <= address);
    if (!below || address - kernel->symbols.items[below - 1].address > LONGEST_FUNCTION)
        return NULL;
    *entry = kernel->symbols.items[below - 1].address;
    return kernel->symbols.items[below - 1].name;
}

void kernel_symbols_free(struct kernel_symbols *kernel) {
    ARRAY_FREE(kernel->symbols);
    arena_free(&kernel->names);
}
