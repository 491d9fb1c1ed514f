#include "runtimes/lua/puc.h"

enum { VALUE_TAG = 8, NODE_KEY = 16, LARGEST_NODE_BYTES = 40, TABLE_LSIZENODE = 11, MOST_LOCALS = 1024 };
enum { TAG_STRING = 4, TAG_TABLE, TAG_FUNCTION, TAG_USERDATA, TAG_THREAD, TAG_LIGHT_FUNCTION = 0x16 };
enum { TYPE_BITS = 0x0f, TYPE_AND_VARIANT_BITS = 0x3f };

/* Only in 5.1. */
enum { CLOSURE_IS_C = 10, CLOSURE_ENV = 24 };

/* Only in 5.4. */
enum { PROTOTYPE_SIZEABSLINEINFO = 40, PROTOTYPE_ABSLINEINFO = 96, MOST_RELATIVE_LINES = 256 };

static struct jd_lua_value decode(uint64_t payload, uint8_t tag) {
    static const enum jd_lua_type TYPES[TYPE_BITS + 1] = {
        [TAG_STRING] = JD_LUA_STRING,     [TAG_TABLE] = JD_LUA_TABLE,   [TAG_FUNCTION] = JD_LUA_CLOSURE,
        [TAG_USERDATA] = JD_LUA_USERDATA, [TAG_THREAD] = JD_LUA_THREAD,
    };
    bool is_light = (tag & TYPE_AND_VARIANT_BITS) == TAG_LIGHT_FUNCTION;
    return (struct jd_lua_value){is_light ? JD_LUA_LIGHT_FUNCTION : TYPES[tag & TYPE_BITS], payload};
}

static struct jd_lua_value value_at(struct jd_lua_reader *reader, uint64_t address) {
    uint64_t words[2];
    return jd_memory_copy(&reader->memory, address, words, sizeof words)
               ? decode(words[0], (uint8_t)words[1])
               : (struct jd_lua_value){JD_LUA_OTHER, .address = 0};
}

static struct jd_lua_value registry(struct jd_lua_reader *reader, uint64_t global) {
    return value_at(reader, global + reader->puc->version->global.registry);
}

static uint64_t metatable(struct jd_lua_reader *reader, struct jd_lua_value value) {
    const struct jd_puc_build *build = reader->puc;
    uint8_t offset = value.type == JD_LUA_TABLE ? build->table.metatable : build->version->userdata_metatable;
    return jd_memory_u64(&reader->memory, value.address + offset);
}

static uint64_t text_of(const struct jd_lua_reader *reader, uint64_t string) {
    return string ? string + reader->puc->string_text : 0;
}

static bool read_prototype(struct jd_lua_reader *reader, uint64_t prototype, struct jd_lua_function *function) {
    struct jd_memory *memory = &reader->memory;
    __auto_type at = &reader->puc->version->prototype;
    if (jd_memory_u8(memory, prototype + JD_PUC_TYPE) != at->type)
        return false;
    uint64_t lines = jd_memory_u64(memory, prototype + at->linedefined);
    *function = (struct jd_lua_function){
        .prototype = prototype,
        .source = text_of(reader, jd_memory_u64(memory, prototype + at->source)),
        .instructions = jd_memory_u64(memory, prototype + at->code),
        .instruction_count = jd_memory_u32(memory, prototype + at->sizecode),
        .first_line = (uint32_t)lines,
        .last_line = (uint32_t)(lines >> 32),
        .has_lines = jd_memory_u64(memory, prototype + at->lineinfo) != 0,
    };
    return !memory->failed;
}

static bool read_function(struct jd_lua_reader *reader, struct jd_lua_value value, struct jd_lua_function *function) {
    struct jd_memory *memory = &reader->memory;
    __auto_type at = &reader->puc->version->closure;
    *function = (struct jd_lua_function){.code = value.address};
    if (value.type != JD_LUA_CLOSURE)
        return value.type == JD_LUA_LIGHT_FUNCTION;
    uint8_t type = jd_memory_u8(memory, value.address + JD_PUC_TYPE);
    if ((type & TYPE_BITS) != TAG_FUNCTION)
        return false;
    bool is_c = reader->puc->first_release < JD_PUC_5_2 ? jd_memory_u8(memory, value.address + CLOSURE_IS_C)
                                                        : type != TAG_FUNCTION;
    uint64_t body = jd_memory_u64(memory, value.address + at->body);
    if (!is_c)
        return read_prototype(reader, body, function);
    function->code = body;
    if (jd_memory_u8(memory, value.address + at->nupvalues)) {
        struct jd_lua_value first = value_at(reader, value.address + at->body + sizeof body);
        function->resumes = first.type == JD_LUA_THREAD;
        function->binding = function->resumes ? 0 : first.address;
    }
    return !memory->failed;
}

static struct jd_lua_value called(struct jd_lua_reader *reader, uint64_t state) {
    uint64_t call = jd_memory_u64(&reader->memory, state + reader->puc->state.ci);
    return value_at(reader, jd_memory_u64(&reader->memory, call + reader->puc->version->call.func));
}

/* Lua 5.4 keeps each instruction's distance from the line before, and a sorted table with some absolute lines. */
static uint32_t add_up_lines(struct jd_memory *memory, const struct jd_lua_function *function, uint64_t distances,
                             uint32_t instruction) {
    uint64_t absolutes = jd_memory_u64(memory, function->prototype + PROTOTYPE_ABSLINEINFO);
    uint32_t line = function->first_line;
    uint32_t next = 0;
    for (uint32_t low = 0, high = jd_memory_u32(memory, function->prototype + PROTOTYPE_SIZEABSLINEINFO); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t entry = jd_memory_u64(memory, absolutes + middle * sizeof entry);
        if ((uint32_t)entry > instruction) {
            high = middle;
        } else {
            low = middle + 1;
            next = (uint32_t)entry + 1;
            line = (uint32_t)(entry >> 32);
        }
    }
    if (instruction + 1 - next > MOST_RELATIVE_LINES)
        return 0;
    while (next <= instruction) {
        int8_t steps[32];
        uint32_t count = instruction + 1 - next < sizeof steps ? instruction + 1 - next : sizeof steps;
        if (!jd_memory_copy(memory, distances + next, steps, count))
            return 0;
        int32_t distance = 0;
        for (uint32_t index = 0; index < count; index++)
            distance += steps[index];
        line += (uint32_t)distance;
        next += count;
    }
    return line;
}

static uint32_t line_of(struct jd_lua_reader *reader, const struct jd_lua_function *function, uint32_t position) {
    if (!function->has_lines || !position || position > function->instruction_count)
        return 0;
    uint64_t lines = jd_memory_u64(&reader->memory, function->prototype + reader->puc->version->prototype.lineinfo);
    return reader->puc->first_release < JD_PUC_5_4
               ? jd_memory_u32(&reader->memory, lines + (position - 1) * sizeof(uint32_t))
               : add_up_lines(&reader->memory, function, lines, position - 1);
}

static uint32_t visit_fields(struct jd_lua_reader *reader, uint64_t table, uint32_t most, jd_lua_visitor *visit,
                             void *context) {
    __auto_type at = &reader->puc->version->node;
    uint32_t count = 1u << jd_memory_u8(&reader->memory, table + TABLE_LSIZENODE) % 32;
    uint64_t nodes = jd_memory_u64(&reader->memory, table + reader->puc->table.node);
    if (count > most || jd_memory_u8(&reader->memory, table + JD_PUC_TYPE) != TAG_TABLE)
        return 0;
    uint64_t node[LARGEST_NODE_BYTES / sizeof(uint64_t)];
    const uint8_t *bytes = (const uint8_t *)node;
    for (uint64_t index = 0; index < count; index++) {
        if (!jd_memory_copy(&reader->memory, nodes + index * at->size, node, at->size))
            break;
        struct jd_lua_variable field = {text_of(reader, node[NODE_KEY / sizeof *node]),
                                        .value = decode(node[0], bytes[VALUE_TAG])};
        if ((bytes[at->key_tag] & TYPE_BITS) == TAG_STRING && field.value.type && !visit(context, &field))
            break;
    }
    return count;
}

static void visit_upvalues(struct jd_lua_reader *reader, uint64_t closure, const struct jd_lua_function *function,
                           jd_lua_visitor *visit, void *context) {
    struct jd_memory *memory = &reader->memory;
    const struct jd_puc_version *version = reader->puc->version;
    uint64_t names = jd_memory_u64(memory, function->prototype + version->prototype.upvalues);
    uint32_t name_count = jd_memory_u32(memory, function->prototype + version->prototype.sizeupvalues);
    uint32_t count = jd_memory_u8(memory, closure + version->closure.nupvalues);
    for (uint64_t index = 0; index < count; index++) {
        uint64_t cell = jd_memory_u64(memory, closure + version->closure.body + (index + 1) * sizeof cell);
        uint64_t name =
            index < name_count ? jd_memory_u64(memory, names + index * version->prototype.upvalue_bytes) : 0;
        struct jd_lua_variable upvalue = {
            text_of(reader, name), .value = value_at(reader, jd_memory_u64(memory, cell + version->upvalue_pointer))};
        if (memory->failed || !visit(context, &upvalue))
            return;
    }
    if (reader->puc->first_release < JD_PUC_5_2)
        visit(context,
              &(struct jd_lua_variable){.value = {JD_LUA_TABLE, jd_memory_u64(memory, closure + CLOSURE_ENV)}});
}

/* The locals that are in scope take the frame's slots in turn. */
static void visit_locals(struct jd_lua_reader *reader, const struct jd_lua_call *call, jd_lua_visitor *visit,
                         void *context) {
    struct jd_memory *memory = &reader->memory;
    __auto_type at = &reader->puc->version->prototype;
    uint64_t locals = jd_memory_u64(memory, call->function.prototype + at->locvars);
    uint32_t count = jd_memory_u32(memory, call->function.prototype + at->sizelocvars);
    uint32_t parameters = jd_memory_u8(memory, call->function.prototype + at->numparams);
    uint32_t instruction = call->position ? call->position - 1 : 0;
    for (uint64_t index = 0, slot = 0; index < count && index < MOST_LOCALS; index++) {
        struct {
            uint64_t name;
            uint32_t start, end;
        } local;
        if (!jd_memory_copy(memory, locals + index * sizeof local, &local, sizeof local) || local.start > instruction)
            return;
        if (local.end <= instruction)
            continue;
        struct jd_lua_variable variable = {text_of(reader, local.name),
                                           value_at(reader, call->base + slot++ * JD_PUC_VALUE_BYTES),
                                           index < parameters ? 0 : local.start};
        if (memory->failed || !visit(context, &variable))
            return;
    }
}

const struct jd_lua_objects jd_puc_objects = {value_at, registry,     metatable,      read_function, called,
                                              line_of,  visit_fields, visit_upvalues, visit_locals};
