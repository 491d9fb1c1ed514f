/* What judder must be able to do with each kind of code: tell its ranges, unwind it and name it. A kind has a folder
 * beside this one, and a line in code_kinds.c. All these functions run in the helper process (see helper.h), so they
 * may trust a library with a damaged file. */
#pragma once

#include "recorder/symbols/code/binary_file.h"
#include "recorder/symbols/code/rule.h"

enum { SYMBOLS_MAX_INLINED = 16 };

struct source_frame {
    const char *function; /* demangled, with no parameters or clone suffix; "libfoo.so+0x1a20" if stripped */
    const char *file;     /* as the debug information has it; "" if not known */
    uint64_t entry;       /* the address of the outermost function's start, which tells namesakes apart */
    uint32_t line;        /* 0 if not known */
    bool named;           /* false for module+offset */
    bool inlined;
    uint32_t function_line;    /* where the function is defined; 0 if not known */
    const char *function_file; /* null if not known */
    bool spins;                /* of the innermost frame: the address lies in a spin loop */
    bool exceeds_budget;       /* there is debug information, but no memory for it */
};

/* The memory that debug information may still take. */
struct debug_budget {
    uint64_t section_bytes;
    uint64_t system_section_bytes; /* the part of section_bytes that the distribution's libraries may have */
    uint64_t line_table_bytes;
};

struct code_kind {
    /* Whether an open file is of this kind, and has the binary's build id if that is given. If so, fills in the build
     * id and the contents. Null for code that no file holds. */
    bool (*identify)(struct binary *binary);

    /* Returns the `state` for the functions below, or null if the file can no longer be read. */
    void *(*load)(const struct binary *binary);
    void (*unload)(void *state);

    /* Ranges: the segment, and the start of the function, that hold an address. */
    const struct segment *(*find_segment)(void *state, uint64_t address);
    bool (*find_function)(void *state, uint64_t address, uint64_t *start);

    /* Unwinding. Both rules come zeroed. Code that no file holds is unwound by frame pointers, and needs neither this
     * function nor the two above. */
    void (*find_rule)(void *state, uint64_t address, struct rule *rule, struct general_rule *general);

    /* Naming. Fills `frames` innermost first, and returns their number, at least 1. The outermost frame's function may
     * be "". The strings last until the next call. With no `budget`, debug information must be left unread. */
    size_t (*name)(void *state, uint64_t address, struct debug_budget *budget,
                   struct source_frame frames[SYMBOLS_MAX_INLINED]);

    /* The one name of all code that has no other. Null to go by file and offset. */
    const char *unnamed;
};
