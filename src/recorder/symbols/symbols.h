/* From an address to the names of the functions there, with file and line. */
#pragma once

#include "recorder/symbols/binary.h"

/* For one thread at a time. */
struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/* The helper holds debug information in memory, about 36 MiB in all unless this says otherwise: two thirds for its
 * sections, and one for decoded line tables. Code whose information does not fit in what is left gets function names
 * alone. Call this before the first symbolize. */
void symbolizer_set_debug_budget(struct symbolizer *symbolizer, uint64_t bytes);

/* Fills `frames` innermost first and returns their number, at least 1. The strings last until the next call. */
size_t symbolize(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address,
                 struct source_frame frames[SYMBOLS_MAX_INLINED]);
