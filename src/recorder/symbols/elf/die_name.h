/* The qualified name of a function in debug information, from its entry (DIE). */
#pragma once

#include <elfutils/libdw.h>

#include "recorder/symbols/code/function_name.h"

/* As dwarf_attr_integrate: the entry's own attribute, or else that of its origin or declaration. */
Dwarf_Attribute *die_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *attribute);

/* Returns false if the function has no name. `has_scopes` is false for C, where a name is complete as it stands. */
bool die_name(Dwarf_Die *function, bool has_scopes, struct name_text *name);

/* Whether the function's symbol may spell that name in another way, as with lambdas and the arguments of templates. */
bool die_name_may_differ(Dwarf_Die *function, const struct name_text *name);

/* The offset of the entry that all copies of the function, inlined or not, refer to. */
Dwarf_Off die_declaration(Dwarf_Die *function);

/* The entry that says where the function is defined. For a lambda, GCC says so only in its class. */
Dwarf_Die die_with_place(Dwarf_Die *function);
