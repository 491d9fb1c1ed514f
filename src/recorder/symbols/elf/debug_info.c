#include "recorder/symbols/elf/debug_info.h"

#include <dwarf.h>

#include "base/memory.h"
#include "recorder/symbols/code/ranges.h"
#include "recorder/symbols/elf/debug_file.h"
#include "recorder/symbols/elf/die_name.h"

enum { NESTING_MAX = 128 };

struct unit {
    Dwarf_Die die;         /* with split DWARF: the skeleton, which has only the ranges and the lines */
    Dwarf_Die entries;     /* the parent of the functions: `die`, or its twin in a .dwo file */
    range_table functions; /* to the offsets of their entries */
    range_table copies;    /* from the offset of a function's declaration to its code */
    bool decoded;
};

struct debug_info {
    Dwarf *dwarf;
    ARRAY(struct unit) units;
    range_table unit_ranges; /* to indices in `units` */

    struct binary *shared_binary;
    struct elf_file shared_file;
    Dwarf *shared_dwarf;
};

static Dwarf *begin_within(struct elf_file *file, uint64_t *budget_bytes, bool *is_too_large) {
    static const char *const needed[] = {"info",     "abbrev", "str",      "str_offsets", "line",
                                         "line_str", "ranges", "rnglists", "addr",        NULL};
    uint64_t size = elf_file_select_debug(file, needed);
    *is_too_large = size > *budget_bytes;
    if (size == 0 || *is_too_large)
        return NULL;
    *budget_bytes -= size;
    return elf_file_begin_dwarf(file);
}

/* This must succeed, or libdw would look for the file itself, map it, and not check that it is the right one. */
static bool attach_supplement(struct debug_info *info, const struct binary *owner, const struct supplement_link *link,
                              uint64_t *budget_bytes, bool *is_too_large) {
    info->shared_binary = debug_file_find_supplement(owner, link);
    if (!info->shared_binary || !elf_file_open(&info->shared_file, info->shared_binary) ||
        supplement_link_of(&info->shared_file).path)
        return false;
    info->shared_dwarf = begin_within(&info->shared_file, budget_bytes, is_too_large);
    dwarf_setalt(info->dwarf, info->shared_dwarf);
    return info->shared_dwarf != NULL;
}

static void add_ranges(range_table *table, Dwarf_Die *die, uint64_t value) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end) /* linkers move the code that they discard to 0 or 1 */
            ARRAY_PUSH(*table, (struct range){start, end, value});
}

/* Asks the units themselves, since clang writes no .debug_aranges. */
static void index_units(struct debug_info *info) {
    Dwarf_Die die;
    uint8_t type = 0;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        add_ranges(&info->unit_ranges, &die, info->units.count);
        ARRAY_PUSH(info->units, (struct unit){.die = die});
    }
    ranges_sort(&info->unit_ranges);
}

struct debug_info *debug_info_load(struct elf_file *file, uint64_t *budget_bytes, bool *is_too_large) {
    uint64_t left_bytes = *budget_bytes;
    struct debug_info *info = allocate(sizeof *info);
    struct supplement_link link = supplement_link_of(file);
    info->dwarf = begin_within(file, &left_bytes, is_too_large);
    if (!info->dwarf || (link.path && !attach_supplement(info, file->binary, &link, &left_bytes, is_too_large))) {
        debug_info_free(info);
        return NULL;
    }
    *budget_bytes = left_bytes;
    index_units(info);
    return info;
}

void debug_info_free(struct debug_info *info) {
    if (!info)
        return;
    ARRAY_EACH (unit, info->units) {
        ARRAY_FREE(unit->functions);
        ARRAY_FREE(unit->copies);
    }
    ARRAY_FREE(info->units);
    ARRAY_FREE(info->unit_ranges);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared_dwarf);
    elf_file_close(&info->shared_file);
    debug_file_close(info->shared_binary);
    free(info);
}

static bool may_hold_functions(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

static void index_function(struct unit *unit, Dwarf_Die *die) {
    size_t first = unit->functions.count;
    add_ranges(&unit->functions, die, dwarf_dieoffset(die));
    if (unit->functions.count > first && dwarf_hasattr(die, DW_AT_abstract_origin)) {
        Dwarf_Off declaration = die_declaration(die);
        ARRAY_PUSH(unit->copies, (struct range){declaration, declaration + 1, unit->functions.items[first].start});
    }
}

/* `*seen` only moves forward, so that corrupt sibling links cannot make this visit an entry twice. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth, Dwarf_Off *seen) {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && dwarf_dieoffset(&die) > *seen;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        *seen = dwarf_dieoffset(&die);
        if (tag == DW_TAG_subprogram)
            index_function(unit, &die);
        if (may_hold_functions(tag) && depth < NESTING_MAX)
            index_functions(unit, &die, depth + 1, seen);
    }
}

static void decode_unit(struct unit *unit, uint64_t *budget_bytes) {
    enum { LINE_BYTES = 64, UNIT_BYTES = 16 << 10 }; /* about what libdw keeps for a row, and for abbreviations */
    Dwarf_Off seen = 0;
    unit->decoded = true;
    /* For a skeleton, libdw finds the .dwo file, maps it, and checks the unit's id. */
    bool is_split =
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->entries, NULL, NULL, NULL) == 0 && unit->entries.cu;
    if (!is_split)
        unit->entries = unit->die;
    index_functions(unit, &unit->entries, 0, &seen);
    ranges_sort(&unit->functions);
    ranges_sort(&unit->copies);

    Dwarf_Lines *lines = NULL;
    size_t line_count = 0;
    uint64_t cost = UNIT_BYTES + (unit->functions.count + unit->copies.count) * sizeof(struct range);
    if (is_split && seen)
        cost += seen - dwarf_dieoffset(&unit->entries);
    if (dwarf_getsrclines(&unit->die, &lines, &line_count) == 0)
        cost += (uint64_t)line_count * LINE_BYTES;
    *budget_bytes -= cost < *budget_bytes ? cost : *budget_bytes;
}

/* Finds the function inlined right inside `parent` at `address`, looking through blocks. */
static bool find_inlined(Dwarf_Die parent, uint64_t address, Dwarf_Die *inlined) {
    Dwarf_Die die;
    for (int end = dwarf_child(&parent, &die); !end;) {
        int tag = dwarf_tag(&die);
        bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if ((!is_block && tag != DW_TAG_inlined_subroutine) || dwarf_haspc(&die, address) != 1) {
            end = dwarf_siblingof(&die, &die);
        } else if (is_block) {
            parent = die;
            end = dwarf_child(&parent, &die);
        } else {
            *inlined = die;
            return true;
        }
    }
    return false;
}

static void locate_address(struct unit *unit, uint64_t address, struct debug_frame *frame) {
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    frame->file = file ? file : "";
    frame->line = file && dwarf_lineno(line, &number) == 0 && number > 0 ? (uint32_t)number : 0;
}

/* `number` is an attribute, or null. A split unit counts by its skeleton's list of files. */
static const char *file_at(struct unit *unit, Dwarf_Attribute *number) {
    Dwarf_Word index = 0;
    Dwarf_Die owner = unit->die;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(number, &index) != 0 ||
        (number->cu != unit->entries.cu && !dwarf_cu_die(number->cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL)) ||
        dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return NULL;
    const char *file = dwarf_filesrc(files, (size_t)index, NULL, NULL);
    return file && strcmp(file, "???") != 0 ? file : NULL; /* libdw's name for file 0 before DWARF 5 */
}

/* `number` is an attribute, or null. */
static uint32_t line_at(Dwarf_Attribute *number) {
    Dwarf_Word line = 0;
    return dwarf_formudata(number, &line) == 0 ? (uint32_t)line : 0;
}

static void locate_call(struct unit *unit, Dwarf_Die *inlined, struct debug_frame *frame) {
    Dwarf_Attribute attribute;
    const char *file = file_at(unit, dwarf_attr(inlined, DW_AT_call_file, &attribute));
    frame->file = file ? file : "";
    frame->line = file ? line_at(dwarf_attr(inlined, DW_AT_call_line, &attribute)) : 0;
}

static void locate_definition(struct unit *unit, Dwarf_Die *function, struct debug_frame *frame) {
    Dwarf_Attribute attribute;
    Dwarf_Die placed = die_with_place(function);
    frame->function_file = file_at(unit, die_attribute(placed, DW_AT_decl_file, &attribute));
    frame->function_line = line_at(die_attribute(placed, DW_AT_decl_line, &attribute));
}

static uint64_t find_copy(const struct unit *unit, Dwarf_Die *inlined, const struct name_text *name) {
    const struct range *copy =
        die_name_may_differ(inlined, name) ? ranges_find(&unit->copies, die_declaration(inlined)) : NULL;
    return copy ? copy->value : 0;
}

static bool language_has_scopes(struct unit *unit) {
    int language = dwarf_srclang(&unit->entries);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 && language != DW_LANG_C11;
}

size_t debug_info_find(struct debug_info *info, uint64_t address, struct debug_frame frames[SYMBOLS_MAX_INLINED],
                       uint64_t *entry, uint64_t *budget_bytes, bool *is_too_large) {
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range)
        return 0;
    struct unit *unit = &info->units.items[range->value];
    *is_too_large = !unit->decoded && *budget_bytes == 0;
    if (*is_too_large)
        return 0;
    if (!unit->decoded)
        decode_unit(unit, budget_bytes);
    Dwarf_Die chain[NESTING_MAX]; /* outermost first */
    range = ranges_find(&unit->functions, address);
    if (!range || !dwarf_offdie(dwarf_cu_getdwarf(unit->entries.cu), range->value, &chain[0])) {
        name_clear(&frames[0].name);
        locate_address(unit, address, &frames[0]);
        frames[0].function_file = NULL;
        frames[0].function_line = 0;
        return 1;
    }

    /* The first range is the function proper. The others are parts that the compiler moved out of its way. */
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    dwarf_ranges(&chain[0], 0, &base, entry, &end);
    size_t depth = 1;
    while (depth < NESTING_MAX && find_inlined(chain[depth - 1], address, &chain[depth]))
        depth++;

    /* Of too long a chain the outer part stays, which is the program's own code rather than its libraries'. */
    size_t count = depth < SYMBOLS_MAX_INLINED ? depth : SYMBOLS_MAX_INLINED;
    for (size_t level = 0; level < count; level++) {
        struct debug_frame *frame = &frames[count - 1 - level];
        if (!die_name(&chain[level], language_has_scopes(unit), &frame->name))
            name_clear(&frame->name);
        locate_definition(unit, &chain[level], frame);
        frame->copy_address = level ? find_copy(unit, &chain[level], &frame->name) : 0;
        if (level + 1 < depth)
            locate_call(unit, &chain[level + 1], frame);
        else
            locate_address(unit, address, frame);
    }
    return count;
}
