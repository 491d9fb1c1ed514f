/* From a linker's name for a function to the one that its author would use. */
#pragma once

#include "recorder/symbols/code/name_text.h"

enum { SYMBOL_MAX_BYTES = 4096 };

/* Sets `name`, leaving out parameters, hashes, the symbol version and the suffixes of a compiler's clones. */
void demangle(const char *symbol, struct name_text *name);

/* On 32-bit Windows, a linker's name starts with an underscore, or for fastcall with an at sign. */
static inline const char *without_x86_prefix(const char *symbol) {
    return symbol + (symbol[0] == '_' || symbol[0] == '@');
}
