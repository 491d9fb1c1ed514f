/* The qualified name of a function in debug information, from its entry (DIE). */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/function_name.h"

/* Returns false if the function has no name. `has_scopes` is false for C, where a name is complete as it stands. */
bool die_name(Dwarf_Die *function, bool has_scopes, struct name_text *name);
