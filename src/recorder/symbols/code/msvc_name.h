/* Demangles the names of Microsoft's C++ compiler, which libiberty does not know. */
#pragma once

#include <stdbool.h>

#include "recorder/symbols/code/name_text.h"

/* Sets `name` to the qualified name, spelt as for other compilers. Returns false for a symbol that is not understood.
 */
bool demangle_msvc(const char *symbol, struct name_text *name);
