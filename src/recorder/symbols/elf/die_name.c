#include "recorder/symbols/elf/die_name.h"

#include <dwarf.h>
#include <string.h>

enum { REFERENCES_MAX = 8, SCOPES_MAX = 32, ENCLOSING_FUNCTIONS_MAX = 4 };

/* libdw takes DWARF 5's references into a supplementary file for references into the file that holds them. */
static bool follow(Dwarf_Attribute *reference, Dwarf_Die *target) {
    if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, target) != NULL;
    Dwarf_Attribute number = *reference;
    number.form = reference->form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
    number.code = DW_AT_const_value;
    Dwarf_Word offset = 0;
    return dwarf_formudata(&number, &offset) == 0 &&
           dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, target);
}

/* Moves to the entry that `die` is a copy or the definition of, if there is such an entry. */
static bool move_to_origin(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if ((!dwarf_attr(die, DW_AT_abstract_origin, &attribute) && !dwarf_attr(die, DW_AT_specification, &attribute)) ||
        !follow(&attribute, &target))
        return false;
    *die = target;
    return true;
}

Dwarf_Attribute *die_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *attribute) {
    for (int count = 0; !dwarf_attr(&die, name, attribute); count++)
        if (count == REFERENCES_MAX || !move_to_origin(&die))
            return NULL;
    return attribute;
}

static bool has_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return die_attribute(*die, name, &attribute) != NULL;
}

static const char *string_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(die_attribute(*die, name, &attribute));
}

/* Code refers back to a declaration, and only that sits inside the function's namespaces and classes. */
static Dwarf_Die declaration_of(Dwarf_Die die) {
    for (int count = 0; count < REFERENCES_MAX; count++)
        if (!move_to_origin(&die))
            break;
    return die;
}

/* Lists the entries around `die`, outermost first. An entry does not know its parent, but it lies between that and the
 * parent's next sibling. */
static size_t find_scopes(Dwarf_Die *die, Dwarf_Die scopes[SCOPES_MAX]) {
    Dwarf_Off offset = dwarf_dieoffset(die);
    Dwarf_Die parent;
    if (!dwarf_diecu(die, &parent, NULL, NULL))
        return 0;
    for (size_t count = 0; count < SCOPES_MAX; count++) {
        Dwarf_Die child;
        Dwarf_Die next;
        if (dwarf_child(&parent, &child) != 0)
            return 0;
        while (dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= offset)
            child = next;
        if (dwarf_dieoffset(&child) == offset)
            return count;
        scopes[count] = parent = child;
    }
    return 0;
}

static bool is_call_operator(const char *name) {
    return strncmp(name, "operator()", strlen("operator()")) == 0;
}

static void append_scope(Dwarf_Die *scope, const char *member, struct name_text *name) {
    int tag = dwarf_tag(scope);
    const char *text = string_of(scope, DW_AT_name);
    if (tag == DW_TAG_lexical_block)
        return;
    if (text)
        name_append(name, text);
    else if (tag == DW_TAG_namespace)
        name_append(name, "(anonymous namespace)");
    else
        name_append(name, is_call_operator(member) ? "{lambda}" : "{unnamed type}");
    name_append(name, "::");
}

static bool find_name(Dwarf_Die *function, int enclosing_left, struct name_text *name) {
    const char *symbol = string_of(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = string_of(function, DW_AT_MIPS_linkage_name);
    if (symbol) {
        demangle(symbol, name);
        return name->length > 0;
    }

    /* GCC gives no linkage name to what only its own file can see. */
    const char *plain = string_of(function, DW_AT_name);
    if (!plain)
        return false;
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scopes[SCOPES_MAX];
    size_t count = find_scopes(&declaration, scopes);
    size_t first = count;
    while (first > 0 && dwarf_tag(&scopes[first - 1]) != DW_TAG_subprogram)
        first--;
    name_clear(name);
    if (first > 0 && enclosing_left > 0 && find_name(&scopes[first - 1], enclosing_left - 1, name))
        name_append(name, "::");
    for (size_t index = first; index < count; index++)
        append_scope(&scopes[index], plain, name);
    name_append(name, plain);
    return name->length > 0;
}

Dwarf_Off die_declaration(Dwarf_Die *function) {
    Dwarf_Die declaration = declaration_of(*function);
    return dwarf_dieoffset(&declaration);
}

Dwarf_Die die_with_place(Dwarf_Die *function) {
    const char *plain = string_of(function, DW_AT_name);
    if (!plain || !is_call_operator(plain) || has_attribute(function, DW_AT_decl_line))
        return *function;
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scopes[SCOPES_MAX];
    size_t count = find_scopes(&declaration, scopes);
    return count ? scopes[count - 1] : *function;
}

bool die_name_may_differ(Dwarf_Die *function, const struct name_text *name) {
    return !has_attribute(function, DW_AT_linkage_name) && strpbrk(name->text, "<{");
}

bool die_name(Dwarf_Die *function, bool has_scopes, struct name_text *name) {
    if (has_scopes)
        return find_name(function, ENCLOSING_FUNCTIONS_MAX, name);
    const char *plain = string_of(function, DW_AT_name);
    if (!plain)
        return false;
    demangle(plain, name);
    return name->length > 0;
}
