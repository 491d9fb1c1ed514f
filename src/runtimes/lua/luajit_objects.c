#include "runtimes/lua/luajit.h"

enum { WIDE_TYPE_SHIFT = 47, NODE_BYTES = 24, ORDINARY_C_FUNCTION = 1 };
enum { MOST_LOCALS = 1024, LONGEST_NAME = 256 };

/* A name in the table of locals is text, or one byte below this for the hidden variables of a loop, or 0 at the end. */
enum { FIRST_TEXT_BYTE = 7 };

static uint64_t address_in(const struct jd_lua_reader *reader, uint64_t slot) {
    return reader->luajit->width == &JD_LUAJIT_WIDE ? slot & ((UINT64_C(1) << WIDE_TYPE_SHIFT) - 1) : (uint32_t)slot;
}

static struct jd_lua_value decode(const struct jd_lua_reader *reader, uint64_t slot) {
    static const enum jd_lua_type TYPES[] = {
        [JD_LUAJIT_STRING] = JD_LUA_STRING,     [JD_LUAJIT_THREAD] = JD_LUA_THREAD,
        [JD_LUAJIT_FUNCTION] = JD_LUA_CLOSURE,  [JD_LUAJIT_TABLE] = JD_LUA_TABLE,
        [JD_LUAJIT_USERDATA] = JD_LUA_USERDATA,
    };
    uint64_t type = ~slot >> (reader->luajit->width == &JD_LUAJIT_WIDE ? WIDE_TYPE_SHIFT : 32);
    if (type > JD_LUAJIT_USERDATA || !TYPES[type])
        return (struct jd_lua_value){JD_LUA_OTHER, slot};
    return (struct jd_lua_value){TYPES[type], address_in(reader, slot)};
}

static struct jd_lua_value value_at(struct jd_lua_reader *reader, uint64_t address) {
    return decode(reader, jd_memory_u64(&reader->memory, address));
}

static struct jd_lua_value registry(struct jd_lua_reader *reader, uint64_t global) {
    return value_at(reader, global + reader->luajit->registry);
}

/* A table and a userdata have it at the same offset. */
static uint64_t metatable(struct jd_lua_reader *reader, struct jd_lua_value value) {
    return jd_luajit_reference(reader, value.address + reader->luajit->width->table.metatable);
}

bool jd_luajit_read_prototype(struct jd_lua_reader *reader, uint64_t prototype, struct jd_lua_function *function) {
    __auto_type at = &reader->luajit->width->prototype;
    if (!jd_luajit_has_type(reader, prototype, JD_LUAJIT_PROTOTYPE))
        return false;
    uint64_t lines = jd_memory_u64(&reader->memory, prototype + at->firstline);
    *function = (struct jd_lua_function){
        .prototype = prototype,
        .instructions = prototype + at->size,
        .instruction_count = jd_memory_u32(&reader->memory, prototype + at->sizebc),
        .has_lines = jd_luajit_reference(reader, prototype + at->lineinfo) != 0,
    };
    bool is_built_in = (uint32_t)lines == UINT32_MAX;
    if (!is_built_in) {
        function->source = jd_luajit_reference(reader, prototype + at->chunkname) + reader->luajit->string_text;
        function->first_line = (uint32_t)lines;
        function->last_line = (uint32_t)lines + (uint32_t)(lines >> 32);
    }
    return !reader->memory.failed;
}

static bool read_function(struct jd_lua_reader *reader, struct jd_lua_value value, struct jd_lua_function *function) {
    const struct jd_luajit_width *width = reader->luajit->width;
    if (value.type != JD_LUA_CLOSURE || !jd_luajit_has_type(reader, value.address, JD_LUAJIT_FUNCTION))
        return false;
    uint16_t id_and_upvalues = jd_memory_u16(&reader->memory, value.address + width->closure.ffid);
    uint8_t id = (uint8_t)id_and_upvalues;
    if (!id) {
        uint64_t instructions = jd_luajit_reference(reader, value.address + width->closure.pc);
        return jd_luajit_read_prototype(reader, instructions - width->prototype.size, function);
    }
    *function = (struct jd_lua_function){.code = id};
    if (id == ORDINARY_C_FUNCTION)
        function->code = jd_memory_u64(&reader->memory, value.address + width->closure.code);
    if (id_and_upvalues >> 8) {
        struct jd_lua_value first = value_at(reader, value.address + width->closure.code + sizeof function->code);
        function->resumes = first.type == JD_LUA_THREAD;
        function->binding = function->resumes || id != ORDINARY_C_FUNCTION ? 0 : first.address;
    }
    return !reader->memory.failed;
}

struct jd_lua_value jd_luajit_frame_function(struct jd_lua_reader *reader, uint64_t base) {
    uint64_t slot = jd_memory_u64(&reader->memory, base - reader->luajit->width->frame_bytes);
    return (struct jd_lua_value){JD_LUA_CLOSURE, address_in(reader, slot)};
}

static struct jd_lua_value called(struct jd_lua_reader *reader, uint64_t state) {
    return jd_luajit_frame_function(reader, jd_memory_u64(&reader->memory, state + reader->luajit->width->state.base));
}

/* The tables of lines, of upvalues' names and of locals have their addresses in a row. */
enum debug_table { LINES, UPVALUE_NAMES, LOCALS };

static uint64_t debug_table(struct jd_lua_reader *reader, const struct jd_lua_function *function,
                            enum debug_table table) {
    const struct jd_luajit_width *width = reader->luajit->width;
    return jd_luajit_reference(reader, function->prototype + width->prototype.lineinfo +
                                           (uint64_t)table * width->reference_bytes);
}

/* The first instruction is the function's header, and has no entry. */
static uint32_t line_of(struct jd_lua_reader *reader, const struct jd_lua_function *function, uint32_t position) {
    if (!function->has_lines || position < 2 || position > function->instruction_count)
        return 0;
    uint32_t span = function->last_line - function->first_line;
    size_t size = span <= UINT8_MAX ? 1 : span <= UINT16_MAX ? 2 : 4;
    uint64_t entry = debug_table(reader, function, LINES) + (position - 2) * size;
    return function->first_line + (uint32_t)jd_memory_number(&reader->memory, entry, size);
}

static uint32_t visit_fields(struct jd_lua_reader *reader, uint64_t table, uint32_t most, jd_lua_visitor *visit,
                             void *context) {
    __auto_type at = &reader->luajit->width->table;
    uint32_t last = jd_memory_u32(&reader->memory, table + at->hmask);
    uint64_t nodes = jd_luajit_reference(reader, table + at->node);
    if (last >= most || !jd_luajit_has_type(reader, table, JD_LUAJIT_TABLE))
        return 0;
    for (uint64_t index = 0; index <= last; index++) {
        uint64_t value_and_key[2];
        if (!jd_memory_copy(&reader->memory, nodes + index * NODE_BYTES, value_and_key, sizeof value_and_key))
            break;
        struct jd_lua_value key = decode(reader, value_and_key[1]);
        struct jd_lua_variable field = {key.address + reader->luajit->string_text,
                                        .value = decode(reader, value_and_key[0])};
        if (key.type == JD_LUA_STRING && field.value.type && !visit(context, &field))
            break;
    }
    return last + 1;
}

/* Returns the address after the text's zero byte. */
static uint64_t skip_text(struct jd_memory *memory, uint64_t text) {
    for (int length = 0; length < LONGEST_NAME; length++)
        if (!jd_memory_u8(memory, text++))
            return text;
    memory->failed = true;
    return 0;
}

static void visit_upvalues(struct jd_lua_reader *reader, uint64_t closure, const struct jd_lua_function *function,
                           jd_lua_visitor *visit, void *context) {
    const struct jd_luajit_width *width = reader->luajit->width;
    uint32_t count = jd_memory_u8(&reader->memory, closure + width->closure.ffid + 1);
    uint64_t name = debug_table(reader, function, UPVALUE_NAMES);
    for (uint64_t index = 0; index < count; index++) {
        uint64_t cell = jd_luajit_reference(reader, closure + width->closure.upvalues + index * width->reference_bytes);
        struct jd_lua_variable upvalue = {
            name, .value = value_at(reader, jd_luajit_reference(reader, cell + width->upvalue_pointer))};
        name = name ? skip_text(&reader->memory, name) : 0;
        if (reader->memory.failed || !visit(context, &upvalue))
            return;
    }
    uint64_t environment = jd_luajit_reference(reader, closure + width->closure.env);
    visit(context, &(struct jd_lua_variable){.value = {JD_LUA_TABLE, environment}});
}

static uint32_t read_leb128(struct jd_memory *memory, uint64_t *address) {
    uint32_t value = 0;
    uint8_t byte = 0x80;
    for (int shift = 0; shift < 32 && byte & 0x80; shift += 7) {
        byte = jd_memory_u8(memory, (*address)++);
        value |= (uint32_t)(byte & 0x7f) << shift;
    }
    return value;
}

/* Each local has its name, the distance of its start from the previous local's, and the length of its scope. */
static void visit_locals(struct jd_lua_reader *reader, const struct jd_lua_call *call, jd_lua_visitor *visit,
                         void *context) {
    struct jd_memory *memory = &reader->memory;
    uint64_t next = debug_table(reader, &call->function, LOCALS);
    uint32_t parameters = jd_memory_u8(memory, call->function.prototype + reader->luajit->width->prototype.numparams);
    uint32_t instruction = call->position ? call->position - 1 : 0;
    uint32_t start = 0;
    for (uint64_t index = 0, slot = 0; next && index < MOST_LOCALS; index++) {
        uint8_t first_byte = jd_memory_u8(memory, next);
        if (!first_byte)
            return;
        uint64_t name = first_byte >= FIRST_TEXT_BYTE ? next : 0;
        next = name ? skip_text(memory, name) : next + 1;
        start += read_leb128(memory, &next);
        uint32_t end = start + read_leb128(memory, &next);
        if (start > instruction)
            return;
        if (end <= instruction)
            continue;
        struct jd_lua_variable variable = {name, value_at(reader, call->base + slot++ * JD_LUAJIT_SLOT_BYTES),
                                           index < parameters ? 0 : start};
        if (memory->failed || !visit(context, &variable))
            return;
    }
}

const struct jd_lua_objects jd_luajit_objects = {value_at, registry,     metatable,      read_function, called,
                                                 line_of,  visit_fields, visit_upvalues, visit_locals};
