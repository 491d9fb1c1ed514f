/* From an address to the names of the functions there, with file and line. */
#pragma once

#include <stdbool.h>

#include "recorder/symbols/binary.h"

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
};

/* For one thread at a time, which need not be the unwinder's. Binaries must outlive it. */
struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/* Debug information is held in memory, about 36 MiB in all unless this says otherwise: two thirds for its sections, and
 * one for decoded line tables. Code whose information does not fit in what is left gets function names alone.
 * Call it before the first symbolize. */
void symbolizer_set_debug_budget(struct symbolizer *symbolizer, uint64_t bytes);

/* Fills `frames` innermost first and returns their number, at least 1. The strings last until the next call. */
size_t symbolize(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address,
                 struct source_frame frames[SYMBOLS_MAX_INLINED]);
