/* Names, places in code and stacks, each kept once, so that equal ones are equal pointers. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/names.h"

#define KERNEL_MODULE "[kernel]"
#define SCRIPT_MODULE "[script]"
#define JIT_MODULE "[JIT]"

enum { STACK_MAX_DEPTH = 256 };

/* Every string is the catalog's own, and "" when not known. */
struct location {
    const char *function;
    const char *file;
    const char *module;   /* the path of the executable or library */
    const char *build_id; /* in hex */
    uint64_t address;     /* in the module */
    uint64_t entry;       /* where the function starts, which tells namesakes apart */
    uint32_t line;
    uint32_t flags; /* enum location_flag */
    /* Where the function is defined, which tells namesakes apart even when they are inlined. */
    uint64_t function_line;    /* 0 if not known */
    const char *function_file; /* null if not known */
};

enum location_flag {
    LOCATION_INLINED = 1,
    LOCATION_UNNAMED = 2,
    LOCATION_SCRIPT = 4,        /* an interpreter's function, whose `entry` is its first line */
    LOCATION_SPIN = 8,          /* the address lies in a loop that only waits for memory to change */
    LOCATION_PRELOADED = 16,    /* the module is named in its process's LD_PRELOAD */
    LOCATION_LINES_UNREAD = 32, /* the module's debug information did not fit in --debug-memory */
    LOCATION_WINE = 64,         /* the Windows call that the program made, which stands for Wine's frames inside it */
};

/* The innermost frame of a stack. Null is no stack. */
struct stack {
    const struct stack *caller;
    const struct location *location;
    uint32_t depth;  /* 1 for the outermost */
    bool incomplete; /* the root was not reached */
};

/* A zeroed one is empty, and has no limit. */
struct catalog {
    struct names names;
    struct map locations, stacks;
    struct arena arena;
    size_t limit_bytes; /* past it, new names become one that says so and new stacks lose their inner frames */
};

const char *catalog_name(struct catalog *catalog, const char *text, size_t length) __attribute__((returns_nonnull));

static inline const char *catalog_string(struct catalog *catalog, const char *text) {
    return catalog_name(catalog, text, NAME_MAX_BYTES);
}

/* Returns null when the catalog is full. */
const struct location *catalog_location(struct catalog *catalog, const struct location *location);

/* Returns `caller` itself when the frame cannot be added. `incomplete` counts for an outermost frame alone. */
const struct stack *catalog_stack(struct catalog *catalog, const struct stack *caller, const struct location *location,
                                  bool incomplete);

size_t catalog_bytes(const struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* Equal for any two places in one function. */
uint64_t function_key(const struct location *location);

/* The file that defines the function, or else the one that the place is in; "" if neither is known. */
static inline const char *function_file(const struct location *location) {
    return location->function_file ? location->function_file : location->file;
}

/* The line that it is defined at; 0 if not known. */
static inline uint32_t function_line(const struct location *location) {
    return (uint32_t)(location->flags & LOCATION_SCRIPT ? location->entry : location->function_line);
}

/* Whether the code is part of the kernel, the C or C++ runtime or Wine, and so says little about the program. */
bool location_is_system(const struct location *location);

/* Whether the code is a JIT compiler's, and was named as its stack was unwound. */
bool location_is_jit(const struct location *location);

/* Whether the code is a script's or a managed program's own, and no part of its runtime or standard library. */
bool location_is_in_script(const struct location *location);

/* What follows the last slash. */
const char *base_name(const char *path);
