#include "runtimes/hotspot/inprocess/tables.h"

#include <string.h>

enum { ORIGIN_MASK = 0xF, SPELLINGS = 2 };

/* Each table is an array that ends with a null name. Exported variables give its stride and its columns' offsets. */
enum variable {
    // clang-format off
    FIELDS, FIELD_STRIDE, FIELD_OWNER, FIELD_NAME, FIELD_TYPE, FIELD_IS_STATIC, FIELD_OFFSET, FIELD_ADDRESS,
    TYPES, TYPE_STRIDE, TYPE_NAME, TYPE_SIZE,
    CONSTANTS, CONSTANT_STRIDE, CONSTANT_NAME, CONSTANT_VALUE,
    VARIABLES,
    // clang-format on
};

static const char *const VARIABLE_NAMES[VARIABLES] = {
    "gHotSpotVMStructs",
    "gHotSpotVMStructEntryArrayStride",
    "gHotSpotVMStructEntryTypeNameOffset",
    "gHotSpotVMStructEntryFieldNameOffset",
    "gHotSpotVMStructEntryTypeStringOffset",
    "gHotSpotVMStructEntryIsStaticOffset",
    "gHotSpotVMStructEntryOffsetOffset",
    "gHotSpotVMStructEntryAddressOffset",
    "gHotSpotVMTypes",
    "gHotSpotVMTypeEntryArrayStride",
    "gHotSpotVMTypeEntryTypeNameOffset",
    "gHotSpotVMTypeEntrySizeOffset",
    "gHotSpotVMIntConstants",
    "gHotSpotVMIntConstantEntryArrayStride",
    "gHotSpotVMIntConstantEntryNameOffset",
    "gHotSpotVMIntConstantEntryValueOffset",
};

static const uintptr_t *variables[VARIABLES];

bool jd_hotspot_open_tables(const struct jd_dynamic *library) {
    for (size_t index = 0; index < VARIABLES; index++)
        if (!(variables[index] = (const uintptr_t *)jd_dynamic_variable(library, VARIABLE_NAMES[index])))
            return false;
    return true;
}

static const void *cell(uintptr_t row, enum variable column) {
    return (const void *)(row + *variables[column]);
}

static const char *text_cell(uintptr_t row, enum variable column) {
    return *(const char *const *)cell(row, column);
}

/* The stride and the name's column follow the table in enum variable. */
static uintptr_t find_row(enum variable table, const char *name) {
    for (uintptr_t row = *variables[table]; row && text_cell(row, table + 2); row += *variables[table + 1])
        if (jd_same_text(text_cell(row, table + 2), name))
            return row;
    return 0;
}

static uintptr_t find_field(const char *name) {
    const char *field = strrchr(name, ':') + 1;
    size_t length = (size_t)(field - name) - 2;
    for (uintptr_t row = *variables[FIELDS]; row && text_cell(row, FIELD_OWNER); row += *variables[FIELD_STRIDE]) {
        const char *owner = text_cell(row, FIELD_OWNER);
        if (owner[0] == name[0] && !strncmp(owner, name, length) && !owner[length] &&
            jd_same_text(text_cell(row, FIELD_NAME), field))
            return row;
    }
    return 0;
}

size_t jd_hotspot_size_of(const char *type) {
    uintptr_t row = find_row(TYPES, type);
    return row ? *(const size_t *)cell(row, TYPE_SIZE) : 0;
}

const void *jd_hotspot_member(const void *object, const char *name) {
    uintptr_t row = find_field(name);
    if (row && *(const int32_t *)cell(row, FIELD_IS_STATIC))
        return *(const void *const *)cell(row, FIELD_ADDRESS);
    return row && object ? (const char *)object + *(const size_t *)cell(row, FIELD_OFFSET) : NULL;
}

/* These give null or 0 for a field that is absent. */
static const void *pointer_in(const void *object, const char *name) {
    const void *const *member = jd_hotspot_member(object, name);
    return member ? *member : NULL;
}

static int32_t number_in(const void *object, const char *name) {
    const int32_t *member = jd_hotspot_member(object, name);
    return member ? *member : 0;
}

/* ---- The layout ---- */

/* Fields shrink from version to version. One that is no number is a pointer, or is used only for its address. */
static uint8_t size_of_field(uintptr_t row) {
    const char *type = text_cell(row, FIELD_TYPE);
    size_t size = type && !strchr(type, '*') ? jd_hotspot_size_of(type) : 0;
    return (uint8_t)(size && size < sizeof(uint64_t) ? size : sizeof(uint64_t));
}

static bool read_fields(struct jd_hotspot_layout *layout) {
#define DESCRIBE(id, is_needed, ...) {is_needed, {__VA_ARGS__}},
    static const struct {
        bool is_needed;
        const char *names[SPELLINGS];
    } WANTED[] = {JD_HOTSPOT_FIELDS(DESCRIBE)};
    for (size_t field = 0; field < JD_HOTSPOT_FIELD_COUNT; field++) {
        uintptr_t row = 0;
        for (size_t index = 0; !row && index < SPELLINGS && WANTED[field].names[index]; index++)
            row = find_field(WANTED[field].names[index]);
        if (!row && WANTED[field].is_needed)
            return false;
        layout->offsets[field] = row ? (uint16_t) * (const size_t *)cell(row, FIELD_OFFSET) : 0;
        layout->sizes[field] = row ? size_of_field(row) : 0;
    }
    const uint8_t *has = layout->sizes;
    return (has[CODE_IMMUTABLE_DATA] || has[CODE_DEPENDENCIES]) &&
           (has[BLOB_MUTABLE_DATA] ? has[BLOB_RELOCATIONS] : has[CODE_METADATA]);
}

/* Java 8 has one heap of code, and calls itself version 25. */
static void read_heaps(struct jd_hotspot_layout *layout) {
    layout->heaps[0] = (uintptr_t)pointer_in(NULL, "CodeCache::_heap");
    layout->version = layout->heaps[0] ? 8 : (uint32_t)number_in(NULL, "Abstract_VM_Version::_vm_major_version");
    const void *list = pointer_in(NULL, "CodeCache::_heaps");
    const uintptr_t *heaps = pointer_in(list, "GrowableArray<int>::_data");
    int32_t count = number_in(list, "GrowableArrayBase::_len") + number_in(list, "GenericGrowableArray::_len");
    for (int32_t index = 0; heaps && index < count && index < JD_HOTSPOT_MAX_HEAPS; index++)
        layout->heaps[index] = heaps[index];
}

bool jd_hotspot_read_layout(struct jd_hotspot_layout *layout) {
    uintptr_t wrapper_slot = find_row(CONSTANTS, "frame::entry_frame_call_wrapper_offset");
    if (!wrapper_slot || jd_hotspot_size_of("PermGen") || !read_fields(layout))
        return false;
    layout->wrapper_slot = *(const int32_t *)cell(wrapper_slot, CONSTANT_VALUE);
    layout->block_bytes = (uint32_t)jd_hotspot_size_of("HeapBlock");
    layout->body_bytes = (uint32_t)jd_hotspot_size_of("ConstMethod");
    layout->pool_bytes = (uint32_t)jd_hotspot_size_of("ConstantPool");
    layout->pc_bytes = (uint32_t)jd_hotspot_size_of("PcDesc");
    const void *interpreter = pointer_in(NULL, "AbstractInterpreter::_code");
    layout->interpreter_start = (uintptr_t)pointer_in(interpreter, "StubQueue::_stub_buffer");
    layout->interpreter_end = layout->interpreter_start + (uint32_t)number_in(interpreter, "StubQueue::_buffer_limit");
    layout->entry_return = (uintptr_t)pointer_in(NULL, "StubRoutines::_call_stub_return_address");
    read_heaps(layout);
    return layout->block_bytes && layout->body_bytes && layout->pool_bytes && layout->pc_bytes && layout->heaps[0] &&
           layout->interpreter_start && layout->entry_return && layout->version;
}

/* ---- Counters and flags ---- */

/* The format that jstat reads, which has not changed since Java 5. */
struct counter_file {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, is_accessible;
    int32_t used, overflow;
    uint32_t changed[2];
    int32_t first_offset, count;
};

struct counter {
    int32_t size, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    int32_t value_offset;
};

const int64_t *jd_hotspot_counter(const char *name) {
    const struct counter_file *file = pointer_in(NULL, "PerfMemory::_prologue");
    if (!file || file->major_version != 2)
        return NULL;
    const char *at = (const char *)file + file->first_offset;
    for (int32_t index = 0; index < file->count; index++) {
        const struct counter *counter = (const struct counter *)at;
        if (counter->type == 'J' && !counter->vector_length && jd_same_text(at + counter->name_offset, name))
            return (const int64_t *)(at + counter->value_offset);
        at += counter->size;
    }
    return NULL;
}

void jd_hotspot_enable_flag(const char *name) {
    static const struct spelling {
        const char *type, *list, *count, *name, *address, *origin;
    } BY_VERSION[] = {
        {"JVMFlag", "JVMFlag::flags", "JVMFlag::numFlags", "JVMFlag::_name", "JVMFlag::_addr", "JVMFlag::_flags"},
        {"Flag", "Flag::flags", "Flag::numFlags", "Flag::_name", "Flag::_addr", "Flag::_flags"}};
    const struct spelling *names = &BY_VERSION[!jd_hotspot_size_of(BY_VERSION[0].type)];
    const char *flag = pointer_in(NULL, names->list);
    const char *first_name = jd_hotspot_member(flag, names->name);
    size_t stride = jd_hotspot_size_of(names->type);
    size_t count = first_name ? (size_t)number_in(NULL, names->count) : 0;
    for (size_t offset = 0; offset < count * stride; offset += stride) {
        const char *flags_name = *(const char *const *)(first_name + offset);
        if (!flags_name || !jd_same_text(flags_name, name))
            continue;
        bool *value = (bool *)pointer_in(flag + offset, names->address);
        if (value && !(number_in(flag + offset, names->origin) & ORIGIN_MASK))
            *value = true;
        return;
    }
}
