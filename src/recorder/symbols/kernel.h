/* The names of the running kernel's functions, which only a privileged user may read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

/* Start from a zeroed table, which is read at its first use. */
struct kernel_symbols {
    bool was_read;
    ARRAY(struct kernel_symbol) symbols;
    struct arena names;
};

static inline bool is_kernel_address(uint64_t address) {
    return address >> 63;
}

/* Returns the name, or null. `*entry` is where the function starts. */
const char *kernel_function_at(struct kernel_symbols *kernel, uint64_t address, uint64_t *entry);

void kernel_symbols_free(struct kernel_symbols *kernel);
