#include "recorder/symbols/code/function_name.h"

#include <ctype.h>
#include <demangle.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"
#include "recorder/symbols/code/msvc_name.h"

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Only known suffixes go, because dots are part of names in Go and in Rust's legacy mangling. */
static bool is_clone_suffix(const char *text) {
    static const char *const numbered[] = {".isra.",   ".part.",        ".constprop.", ".lto_priv.", ".llvm.",
                                           ".__uniq.", ".specialized.", ".clone.",     ".cold.",     ".localalias."};
    for (size_t index = 0; index < COUNT_OF(numbered); index++)
        if (starts_with(text, numbered[index]) && isdigit((unsigned char)text[strlen(numbered[index])]))
            return true;
    return strcmp(text, ".cold") == 0 || strcmp(text, ".localalias") == 0;
}

static void cut_suffixes(char *symbol) {
    symbol[strcspn(symbol, "@")] = '\0';
    for (size_t at = strlen(symbol); at-- > 1;)
        if (symbol[at] == '.' && is_clone_suffix(symbol + at))
            symbol[at] = '\0';
}

/* The length of text at `at` whose brackets belong to a name, or 0. */
static size_t bracketed_name_length(const char *text, const char *at) {
    if (starts_with(at, "(anonymous namespace)"))
        return strlen("(anonymous namespace)");
    if (!starts_with(at, "operator") || (at > text && at[-1] != ':'))
        return 0;
    size_t length = strlen("operator");
    return length + (starts_with(at + length, "()") ? 2 : strspn(at + length, "<>=-"));
}

static const char *skip_parameters(const char *at) {
    int depth = 0;
    do {
        depth += (*at == '(') - (*at == ')');
        at++;
    } while (*at && depth > 0);
    return starts_with(at, " const") ? at + strlen(" const") : at;
}

/* The demangler leaves ABI tags, and the parameters of lambdas and of the functions that enclose local names.
 * Parentheses in template arguments are part of a type, and stay. */
static void tidy_cxx(const char *text, struct name_text *name) {
    int template_depth = 0;
    for (const char *at = text; *at;) {
        size_t length = bracketed_name_length(text, at);
        if (length) {
            name_append_bytes(at, length, name);
            at += length;
        } else if (starts_with(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']') + 1;
        } else if (*at == '(' && template_depth == 0) {
            at = skip_parameters(at);
        } else {
            template_depth += (*at == '<') - (*at == '>');
            name_append_bytes(at++, 1, name);
        }
    }
}

void demangle(const char *symbol, struct name_text *name) {
    char plain[SYMBOL_MAX_BYTES];
    size_t length = strnlen(symbol, sizeof plain - 1);
    memcpy(plain, symbol, length);
    plain[length] = '\0';
    if (plain[0] == '?' && demangle_msvc(plain, name))
        return;
    cut_suffixes(plain);

    /* Rust goes first, since its legacy names are also valid C++. These forms of the demanglers use the stack. */
    name_clear(name);
    if (rust_demangle_callback(plain, DMGL_NO_OPTS, name_append_bytes, name))
        return;
    name_clear(name);
    struct name_text full;
    name_clear(&full);
    /* The limit would refuse every symbol over 1 KiB, and SYMBOL_MAX_BYTES already bounds the recursion. */
    if (cplus_demangle_v3_callback(plain, DMGL_NO_RECURSE_LIMIT, name_append_bytes, &full))
        tidy_cxx(full.text, name);
    else
        name_append(name, plain);
}
