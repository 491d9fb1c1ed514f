/* A recursive descent over the parts of the scheme that occur in the names of functions.
 *
 *     ?update@?$Pool@H@game@@QEAAXM@Z        game::Pool<int>::update
 *
 * A symbol lists its names innermost first, and then its type. A digit repeats one of the first ten names, or in a list
 * of parameters one of the first ten types; a template's arguments count afresh. The function's own type is not needed,
 * but that of a function which encloses a lambda must be read in order to get past it. */
#include "recorder/symbols/code/msvc_name.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"

enum { MOST_REPEATS = 10, DEEPEST = 64, MOST_BYTES = 1 << 20 };

struct repeats {
    const char *names[MOST_REPEATS], *types[MOST_REPEATS];
    size_t name_count, type_count;
};

struct parser {
    const char *at;
    struct arena texts;
    struct repeats repeats;
    unsigned depth;
    bool failed; /* then `at` is at an end, so that every loop stops */
};

/* By their letter from '0' on, after "?" and after "?_". The first two of the former stand for the class's name. */
// clang-format off
static const char *const OPERATORS['Z' - '0' + 1] = {
    "", "~", "operator new", "operator delete", "operator=", "operator>>", "operator<<", "operator!", "operator==",
    "operator!=", ['A' - '0'] = "operator[]", "operator (conversion)", "operator->", "operator*", "operator++",
    "operator--", "operator-", "operator+", "operator&", "operator->*", "operator/", "operator%", "operator<",
    "operator<=", "operator>", "operator>=", "operator,", "operator()", "operator~", "operator^", "operator|",
    "operator&&", "operator||", "operator*=", "operator+=", "operator-="};
static const char *const MORE_OPERATORS['Z' - '0' + 1] = {
    "operator/=", "operator%=", "operator>>=", "operator<<=", "operator&=", "operator|=", "operator^=",
    ['D' - '0'] = "{virtual base destructor}", "{vector deleting destructor}", "{default constructor closure}",
    "{scalar deleting destructor}", ['U' - '0'] = "operator new[]", "operator delete[]"};

/* Likewise for types, alone and after "_". */
static const char *const TYPES['Z' - '0' + 1] = {
    ['C' - '0'] = "signed char", "char", "unsigned char", "short", "unsigned short", "int", "unsigned int", "long",
    "unsigned long", ['M' - '0'] = "float", "double", "long double", ['X' - '0'] = "void"};
static const char *const MORE_TYPES['Z' - '0' + 1] = {
    ['J' - '0'] = "long long", "unsigned long long", "__int128", "unsigned __int128", "bool", ['Q' - '0'] = "char8_t",
    ['S' - '0'] = "char16_t", ['U' - '0'] = "char32_t", ['W' - '0'] = "wchar_t"};
// clang-format on

static const char *give_up(struct parser *parser) {
    parser->failed = true;
    parser->at = "";
    return "";
}

static bool take(struct parser *parser, const char *text) {
    bool matches = !strncmp(parser->at, text, strlen(text));
    parser->at += matches ? strlen(text) : 0;
    return matches;
}

/* Returns the letter, or 0 if the next is none of these. */
static char take_one_of(struct parser *parser, const char *letters) {
    if (!*parser->at || !strchr(letters, *parser->at))
        return '\0';
    return *parser->at++;
}

/* Takes the at sign that ends a list. */
static bool list_goes_on(struct parser *parser) {
    if (!*parser->at)
        give_up(parser);
    return !parser->failed && !take(parser, "@");
}

static const char *join(struct parser *parser, const char *first, const char *second, const char *third) {
    struct name_text text;
    name_clear(&text);
    name_append(&text, first);
    name_append(&text, second);
    name_append(&text, third);
    return parser->texts.bytes > MOST_BYTES ? give_up(parser) : arena_copy_text(&parser->texts, text.text, text.length);
}

static const char *look_up(struct parser *parser, const char *const *table) {
    char letter = *parser->at;
    return letter >= '0' && letter <= 'Z' && table[letter - '0'] ? table[*parser->at++ - '0'] : give_up(parser);
}

static const char *repeat(struct parser *parser, const char *const *earlier, size_t count) {
    size_t index = (size_t)(*parser->at++ - '0');
    return index < count ? earlier[index] : give_up(parser);
}

static const char *remember_name(struct parser *parser, const char *name) {
    struct repeats *repeats = &parser->repeats;
    for (size_t index = 0; index < repeats->name_count; index++)
        if (!strcmp(repeats->names[index], name))
            return name;
    if (repeats->name_count < MOST_REPEATS)
        repeats->names[repeats->name_count++] = name;
    return name;
}

/* A digit is 1 to 10. Other numbers are in hex with the digits A to P. */
static uint64_t parse_count(struct parser *parser) {
    if (isdigit((unsigned char)*parser->at))
        return (uint64_t)(*parser->at++ - '0') + 1;
    uint64_t value = 0;
    for (char digit; (digit = take_one_of(parser, "ABCDEFGHIJKLMNOP"));)
        value = value << 4 | (uint64_t)(digit - 'A');
    if (!take(parser, "@"))
        give_up(parser);
    return value;
}

static const char *parse_number(struct parser *parser) {
    char text[24];
    const char *sign = take(parser, "?") ? "-" : "";
    snprintf(text, sizeof text, "%" PRIu64, parse_count(parser));
    return join(parser, sign, text, "");
}

static const char *parse_identifier(struct parser *parser) {
    size_t length = strcspn(parser->at, "@");
    if (!length || !parser->at[length])
        return give_up(parser);
    const char *name = arena_copy_text(&parser->texts, parser->at, length);
    parser->at += length + 1;
    return remember_name(parser, name);
}

static const char *parse_type(struct parser *parser);
static const char *parse_whole_symbol(struct parser *parser);

static const char *parse_argument(struct parser *parser) {
    if (take(parser, "$$V") || take(parser, "$$Z") || take(parser, "$$$V") || take(parser, "$S")) /* an empty pack */
        return "";
    if (take(parser, "$M")) { /* a value for an auto parameter, after its type */
        parse_type(parser);
        return take(parser, "0") ? parse_number(parser) : give_up(parser);
    }
    if (take(parser, "$0"))
        return parse_number(parser);
    if (take(parser, "$1") || take(parser, "$E"))
        return join(parser, "&", parse_whole_symbol(parser), "");
    return parse_type(parser);
}

/* `*is_special` says that the name of the class must follow the first character, or come first if that is a '<'. */
static const char *parse_plain_name(struct parser *parser, bool *is_special) {
    if (!take(parser, "?"))
        return parse_identifier(parser);
    if (take(parser, "__M"))
        return "operator<=>";
    *is_special = *parser->at == '0' || *parser->at == '1';
    return look_up(parser, take(parser, "_") ? MORE_OPERATORS : OPERATORS);
}

static const char *parse_template(struct parser *parser, bool *is_special) {
    struct repeats outer = parser->repeats;
    parser->repeats = (struct repeats){0};
    const char *name = parse_plain_name(parser, is_special);
    const char *arguments = "";
    while (list_goes_on(parser)) {
        const char *argument = parse_argument(parser);
        arguments = join(parser, arguments, *arguments && *argument ? ", " : "", argument);
    }
    parser->repeats = outer;
    bool is_nested = *arguments && arguments[strlen(arguments) - 1] == '>';
    return join(parser, join(parser, name, "<", ""), arguments, is_nested ? " >" : ">");
}

static const char *parse_scope(struct parser *parser) {
    if (isdigit((unsigned char)*parser->at))
        return repeat(parser, parser->repeats.names, parser->repeats.name_count);
    if (take(parser, "?$"))
        return remember_name(parser, parse_template(parser, &(bool){false}));
    if (take(parser, "?A0x")) {
        size_t count = parser->repeats.name_count;
        parse_identifier(parser);
        if (count < parser->repeats.name_count)
            parser->repeats.names[count] = "(anonymous namespace)";
        return "(anonymous namespace)";
    }
    if (!take(parser, "?"))
        return parse_identifier(parser);
    parse_count(parser); /* of the block, in the function that follows */
    return take(parser, "?") ? parse_whole_symbol(parser) : give_up(parser);
}

static const char *qualify(struct parser *parser, const char *name, bool is_special) {
    for (; list_goes_on(parser); is_special = false) {
        const char *scope = parse_scope(parser);
        if (is_special) {
            const char *class_name = arena_copy_text(&parser->texts, scope, scope[0] ? 1 + strcspn(scope + 1, "<") : 0);
            name = join(parser, *name == '~' ? "~" : "", class_name, name + (*name == '~'));
        }
        name = join(parser, scope, "::", name);
    }
    return name;
}

static const char *parse_type_name(struct parser *parser) {
    return qualify(parser, parse_scope(parser), false);
}

static const char *parse_qualifiers(struct parser *parser) {
    static const char *const QUALIFIERS[] = {"", " const", " volatile", " const volatile"};
    while (take_one_of(parser, "EIFGH")) /* 64-bit, restrict, unaligned, and a method's & and && */
        continue;
    char letter = take_one_of(parser, "ABCD");
    return letter ? QUALIFIERS[letter - 'A'] : give_up(parser);
}

/* `declarator` goes between the result and the parameters. */
static const char *parse_function_type(struct parser *parser, const char *declarator) {
    if (!take_one_of(parser, "ABCDEFGHIJMNOPQSW")) /* the calling convention */
        return give_up(parser);
    const char *result = take(parser, "@") ? "" : parse_type(parser);
    const char *parameters = "";
    for (bool has_any = !take(parser, "X"); has_any && !take(parser, "Z") && list_goes_on(parser);) {
        const char *start = parser->at;
        struct repeats *repeats = &parser->repeats;
        bool is_repeat = isdigit((unsigned char)*start);
        const char *type = is_repeat ? repeat(parser, repeats->types, repeats->type_count) : parse_type(parser);
        if (!parser->failed && parser->at - start > 1 && repeats->type_count < MOST_REPEATS)
            repeats->types[repeats->type_count++] = type;
        parameters = join(parser, parameters, *parameters ? ", " : "", type);
    }
    if (!take(parser, "Z") && !take(parser, "_E")) /* noexcept */
        return give_up(parser);
    return join(parser, join(parser, result, " ", declarator), "(", join(parser, parameters, ")", ""));
}

static const char *parse_pointer(struct parser *parser, const char *sign) {
    if (take(parser, "6"))
        return parse_function_type(parser, join(parser, "(", sign, ")"));
    if (take(parser, "8")) {
        const char *declarator = join(parser, "(", parse_type_name(parser), "::*)");
        parse_qualifiers(parser);
        return parse_function_type(parser, declarator);
    }
    take(parser, "E");
    if (take_one_of(parser, "QRST")) {
        const char *member = join(parser, " ", parse_type_name(parser), "::*");
        return join(parser, parse_type(parser), member, "");
    }
    const char *qualifiers = parse_qualifiers(parser);
    return join(parser, parse_type(parser), qualifiers, sign);
}

static const char *parse_array(struct parser *parser) {
    const char *bounds = "";
    for (uint64_t count = parse_count(parser); count && !parser->failed; count--)
        bounds = join(parser, bounds, "[", join(parser, parse_number(parser), "]", ""));
    return join(parser, parse_type(parser), " ", bounds);
}

static const char *parse_type_here(struct parser *parser) {
    if (take_one_of(parser, "TUV") || take(parser, "W4") || take(parser, "$$Y"))
        return parse_type_name(parser);
    if (take_one_of(parser, "PR"))
        return parse_pointer(parser, "*");
    if (take_one_of(parser, "QS"))
        return parse_pointer(parser, "* const");
    if (take_one_of(parser, "AB"))
        return parse_pointer(parser, "&");
    if (take(parser, "$$Q"))
        return parse_pointer(parser, "&&");
    if (take(parser, "$$A6"))
        return parse_function_type(parser, "");
    if (take(parser, "$$T"))
        return "decltype(nullptr)";
    if (take(parser, "Y") || take(parser, "$$BY"))
        return parse_array(parser);
    if (take(parser, "?") || take(parser, "$$C")) {
        const char *qualifiers = parse_qualifiers(parser);
        return join(parser, take(parser, "?") ? parse_type_name(parser) : parse_type(parser), qualifiers,
                    ""); /* auto */
    }
    return look_up(parser, take(parser, "_") ? MORE_TYPES : TYPES);
}

static const char *parse_nested(struct parser *parser, const char *(*parse)(struct parser *)) {
    const char *text = ++parser->depth > DEEPEST ? give_up(parser) : parse(parser);
    parser->depth--;
    return text;
}

static const char *parse_type(struct parser *parser) {
    return parse_nested(parser, parse_type_here);
}

static const char *parse_symbol_name(struct parser *parser) {
    bool is_special = false;
    if (!take(parser, "?"))
        return give_up(parser);
    const char *name = isdigit((unsigned char)*parser->at) ? parse_scope(parser)
                       : take(parser, "?$")                ? parse_template(parser, &is_special)
                                                           : parse_plain_name(parser, &is_special);
    return qualify(parser, name, is_special);
}

static const char *parse_name_and_type(struct parser *parser) {
    const char *name = parse_symbol_name(parser);
    if (take(parser, "9")) /* extern "C" */
        return name;
    if (take_one_of(parser, "01234")) { /* a variable */
        parse_type(parser);
        parse_qualifiers(parser);
        return name;
    }
    if (take_one_of(parser, "ABEFIJMNQRUV")) /* a method, with the qualifiers of `this` */
        parse_qualifiers(parser);
    else if (!take_one_of(parser, "CDKLSTYZ"))
        return give_up(parser);
    parse_function_type(parser, "");
    return name;
}

static const char *parse_whole_symbol(struct parser *parser) {
    return parse_nested(parser, parse_name_and_type);
}

bool demangle_msvc(const char *symbol, struct name_text *name) {
    struct parser parser = {symbol, .depth = 0};
    name_clear(name);
    name_append(name, parse_symbol_name(&parser));
    arena_free(&parser.texts);
    return !parser.failed;
}
