/* From a linker's name for a function to the one that its author would use. */
#pragma once

#include <stddef.h>

#include "base/names.h"

enum { SYMBOL_MAX_BYTES = 4096 };

/* A name under construction, cut short if it grows too long. */
struct name_text {
    size_t length;
    char text[NAME_MAX_BYTES];
};

void name_clear(struct name_text *name);
void name_append(struct name_text *name, const char *text);

/* Sets `name`, leaving out parameters, hashes, the symbol version and the suffixes of a compiler's clones. */
void demangle(const char *symbol, struct name_text *name);
