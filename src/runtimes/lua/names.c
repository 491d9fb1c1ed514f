#include "runtimes/lua/names.h"

/* The search ends when it has spent its budget. Reading a slot of a table costs 1. */
enum { BUDGET = 24000, PLACE_COST = 8, FUNCTION_COST = 4 };

/* A larger table holds data, unless it is a module. */
enum { MOST_SLOTS = 512, MOST_MODULE_SLOTS = 8192 };

/* Places are searched by rank, and within a rank breadth first. The near ones are those that the open calls reach. */
enum rank { MODULE, NEAR, FAR, RANKS };

/* Far places leave room for near ones, and near ones leave some of the budget to far ones. */
enum { MOST_FAR_PLACES = JD_LUA_MAX_PLACES * 3 / 4, FAR_BUDGET = BUDGET / 4 };

/* Not the C library's functions, which a sanitizer would check on a signal stack. */
static bool text_is(struct jd_lua_reader *reader, uint64_t address, const char *text) {
    reader->memory.failed = false;
    do {
        if (!address || jd_memory_u8(&reader->memory, address++) != (uint8_t)*text)
            return false;
    } while (*text++);
    return true;
}

static size_t append(char *text, size_t length, size_t capacity, const char *more) {
    while (*more && length + 1 < capacity)
        text[length++] = *more++;
    text[length] = '\0';
    return length;
}

static size_t append_from(struct jd_lua_reader *reader, char *text, size_t length, size_t capacity, uint64_t more) {
    reader->memory.failed = false;
    jd_memory_text(&reader->memory, more, text + length, capacity - length);
    while (text[length])
        length++;
    return length;
}

static bool is_main_chunk(const struct jd_lua_function *function) {
    return function->has_lines && !function->first_line;
}

static struct jd_lua_wanted *find_wanted(struct jd_lua_names *names, const struct jd_lua_function *function) {
    for (uint32_t index = 0; index < names->wanted_count; index++)
        if (jd_lua_same_function(names->wanted[index].function, function))
            return &names->wanted[index];
    return NULL;
}

void jd_lua_names_start(struct jd_lua_names *names, struct jd_lua_walk *walk) {
    names->walk = walk;
    names->wanted_count = names->unnamed_count = 0;
}

void jd_lua_names_want(struct jd_lua_names *names, const struct jd_lua_function *function) {
    if (is_main_chunk(function) || function->resumes || find_wanted(names, function))
        return;
    names->wanted[names->wanted_count++] = (struct jd_lua_wanted){function, .name = 0};
    names->unnamed_count++;
}

static void give_name(struct jd_lua_names *names, const struct jd_lua_function *function, uint64_t owner,
                      uint64_t name) {
    struct jd_lua_wanted *wanted = name ? find_wanted(names, function) : NULL;
    if (wanted && !wanted->name) {
        *wanted = (struct jd_lua_wanted){wanted->function, owner, name};
        names->unnamed_count--;
    }
}

/* These say nothing about the table that they hold. */
static bool is_placeholder(struct jd_lua_reader *reader, uint64_t name) {
    static const char *const NAMES[] = {"self", "__index", "_ENV", "_G"};
    for (size_t index = 0; index < sizeof NAMES / sizeof *NAMES; index++)
        if (text_is(reader, name, NAMES[index]))
            return true;
    return false;
}

static void add_place(struct jd_lua_names *names, struct jd_lua_value value, uint64_t name, enum rank rank) {
    uint32_t bucket = (uint32_t)(value.address * UINT64_C(0x9E3779B97F4A7C15) >> 32) % JD_LUA_PLACE_BUCKETS;
    while (names->buckets[bucket] && names->places[names->buckets[bucket] - 1].value.address != value.address)
        bucket = (bucket + 1) % JD_LUA_PLACE_BUCKETS;
    if (!names->buckets[bucket]) {
        if (!value.address || names->place_count >= (rank == NEAR ? JD_LUA_MAX_PLACES : MOST_FAR_PLACES))
            return;
        names->places[names->place_count++] = (struct jd_lua_place){value, .rank = (uint8_t)rank};
        names->buckets[bucket] = (uint16_t)names->place_count;
    }
    struct jd_lua_place *place = &names->places[names->buckets[bucket] - 1];
    if (rank < place->rank)
        place->rank = (uint8_t)rank;
    bool keeps_no_name = place->rank == MODULE && rank != MODULE; /* such as the globals */
    if (!place->name && !keeps_no_name && !is_placeholder(&names->walk->reader, name))
        place->name = name;
}

/* A method is in its object's metatable, or in a table that the metatable leads to. */
static void add_object(struct jd_lua_names *names, const struct jd_lua_variable *variable, enum rank rank) {
    struct jd_lua_reader *reader = &names->walk->reader;
    if (variable->value.type == JD_LUA_TABLE)
        add_place(names, variable->value, variable->name, rank);
    reader->memory.failed = false;
    if (rank == NEAR && (variable->value.type == JD_LUA_TABLE || variable->value.type == JD_LUA_USERDATA))
        add_place(names, (struct jd_lua_value){JD_LUA_TABLE, reader->objects->metatable(reader, variable->value)}, 0,
                  rank);
}

/* Only a function of the same chunk can have a local function as an upvalue. */
static bool may_lead_to_wanted(const struct jd_lua_names *names, const struct jd_lua_function *function) {
    for (uint32_t index = 0; function->prototype && index < names->wanted_count; index++)
        if (!names->wanted[index].name && names->wanted[index].function->source == function->source)
            return true;
    return false;
}

static bool go_on(struct jd_lua_names *names) {
    names->walk->reader.memory.failed = false;
    return names->unnamed_count && names->budget > 0;
}

static bool visit_member(void *context, const struct jd_lua_variable *member) {
    struct jd_lua_names *names = context;
    struct jd_lua_reader *reader = &names->walk->reader;
    enum rank rank = names->place->rank == NEAR ? NEAR : FAR;
    bool is_field = names->place->value.type == JD_LUA_TABLE;
    struct jd_lua_function function;
    if (reader->objects->function(reader, member->value, &function)) {
        names->budget -= FUNCTION_COST;
        /* A variable that holds a C function is most often an iterator, and would name every other such iterator. */
        if (function.prototype || is_field)
            give_name(names, &function, is_field ? names->place->name : 0, member->name);
        if (may_lead_to_wanted(names, &function))
            add_place(names, member->value, 0, rank);
    } else {
        add_object(names, member, rank);
    }
    return go_on(names);
}

static bool visit_local(void *context, const struct jd_lua_variable *local) {
    struct jd_lua_names *names = context;
    struct jd_lua_reader *reader = &names->walk->reader;
    struct jd_lua_function function;
    names->budget -= FUNCTION_COST;
    if (!reader->objects->function(reader, local->value, &function)) {
        add_object(names, local, NEAR);
    } else if (function.prototype) {
        uint32_t line = reader->objects->line(reader, &names->call->function, local->declaration);
        if (function.source == names->call->function.source && line >= function.first_line &&
            line <= function.last_line)
            give_name(names, &function, 0, local->name);
        add_place(names, local->value, 0, NEAR);
    }
    return go_on(names);
}

static bool visit_module(void *context, const struct jd_lua_variable *module) {
    struct jd_lua_names *names = context;
    if (module->value.type == JD_LUA_TABLE)
        add_place(names, module->value, module->name, MODULE);
    return go_on(names);
}

static bool visit_globals(void *context, const struct jd_lua_variable *module) {
    struct jd_lua_names *names = context;
    return text_is(&names->walk->reader, module->name, "_G") ? visit_module(context, module) : go_on(names);
}

static bool visit_registry(void *context, const struct jd_lua_variable *field) {
    struct jd_lua_names *names = context;
    struct jd_lua_reader *reader = &names->walk->reader;
    if (field->value.type == JD_LUA_TABLE && text_is(reader, field->name, "_LOADED")) {
        reader->objects->visit_fields(reader, field->value.address, MOST_MODULE_SLOTS, visit_globals, names);
        reader->objects->visit_fields(reader, field->value.address, MOST_MODULE_SLOTS, visit_module, names);
        add_place(names, field->value, 0, MODULE); /* a module may be a function */
        return false;
    }
    return go_on(names);
}

static void add_modules(struct jd_lua_names *names, uint64_t global) {
    struct jd_lua_reader *reader = &names->walk->reader;
    struct jd_lua_value registry = reader->objects->registry(reader, global);
    if (registry.type != JD_LUA_TABLE)
        return;
    names->budget -=
        (int32_t)reader->objects->visit_fields(reader, registry.address, MOST_MODULE_SLOTS / 2, visit_registry, names);
    add_place(names, registry, 0, FAR);
}

static void search_calls(struct jd_lua_names *names) {
    struct jd_lua_walk *walk = names->walk;
    struct jd_lua_reader *reader = &walk->reader;
    for (uint32_t index = 0; index < walk->count && go_on(names); index++)
        if (!index || walk->calls[index].global != walk->calls[index - 1].global)
            add_modules(names, walk->calls[index].global);
    for (uint32_t index = 0; index < walk->count && go_on(names); index++)
        if (walk->calls[index].function.prototype)
            add_place(names, (struct jd_lua_value){JD_LUA_CLOSURE, walk->calls[index].closure}, 0, NEAR);
    for (uint32_t index = 0; index < walk->count && go_on(names); index++) {
        const struct jd_lua_call *call = names->call = &walk->calls[index];
        if (!call->base || (index && call->closure && call->closure == call[-1].closure))
            continue;
        if (call->function.has_lines)
            reader->objects->visit_locals(reader, call, visit_local, names);
        else
            add_object(names, &(struct jd_lua_variable){.value = reader->objects->value_at(reader, call->base)}, NEAR);
    }
}

static void search_place(struct jd_lua_names *names, struct jd_lua_place *place) {
    struct jd_lua_reader *reader = &names->walk->reader;
    struct jd_lua_function function;
    names->place = place;
    names->budget -= PLACE_COST;
    place->is_searched = true;
    if (place->value.type == JD_LUA_TABLE) {
        uint32_t most = place->rank == MODULE ? MOST_MODULE_SLOTS : MOST_SLOTS;
        uint32_t slots = reader->objects->visit_fields(reader, place->value.address, most, visit_member, names);
        names->budget -= (int32_t)slots;
    } else if (reader->objects->function(reader, place->value, &function) && function.prototype) {
        reader->objects->visit_upvalues(reader, place->value.address, &function, visit_member, names);
    }
}

/* Searching a place may raise the rank of an earlier one, so the list is gone through until nothing is left. */
static void search_rank(struct jd_lua_names *names, enum rank rank, int32_t reserve) {
    for (bool found = true; found;) {
        found = false;
        for (uint32_t index = 0; index < names->place_count && go_on(names) && names->budget > reserve; index++) {
            if (names->places[index].rank <= rank && !names->places[index].is_searched) {
                search_place(names, &names->places[index]);
                found = true;
            }
        }
    }
}

void jd_lua_names_search(struct jd_lua_names *names) {
    if (!names->unnamed_count)
        return;
    names->place_count = 0;
    names->budget = BUDGET;
    for (size_t bucket = 0; bucket < JD_LUA_PLACE_BUCKETS; bucket++)
        names->buckets[bucket] = 0;
    search_calls(names);
    search_rank(names, MODULE, 2 * FAR_BUDGET);
    search_rank(names, NEAR, FAR_BUDGET);
    search_rank(names, FAR, 0);
}

void jd_lua_name_of(struct jd_lua_names *names, const struct jd_lua_function *function, char name[JD_LUA_NAME_BYTES]) {
    const struct jd_lua_wanted *wanted = find_wanted(names, function);
    size_t length = 0;
    if (wanted && wanted->name && wanted->owner) {
        length = append_from(&names->walk->reader, name, length, JD_LUA_NAME_BYTES / 2, wanted->owner);
        length = append(name, length, JD_LUA_NAME_BYTES, ".");
    }
    if (wanted && wanted->name)
        length = append_from(&names->walk->reader, name, length, JD_LUA_NAME_BYTES, wanted->name);
    if (length)
        return;
    const char *stand_in = function->resumes         ? "(coroutine)"
                           : is_main_chunk(function) ? "(main chunk)"
                           : function->prototype     ? "(anonymous)"
                                                     : "";
    append(name, 0, JD_LUA_NAME_BYTES, stand_in);
}

/* A chunk's name is a path after `@`, any name after `=`, or else the chunk's own text. */
void jd_lua_file_of(struct jd_lua_reader *reader, const struct jd_lua_function *function,
                    char file[JD_LUA_FILE_BYTES]) {
    enum { EXCERPT_BYTES = 48 };
    file[0] = '\0';
    reader->memory.failed = false;
    uint8_t kind = function->source ? jd_memory_u8(&reader->memory, function->source) : 0;
    if (kind == '@' || kind == '=') {
        append_from(reader, file, 0, JD_LUA_FILE_BYTES, function->source + 1);
    } else if (kind) {
        size_t length = append(file, 0, JD_LUA_FILE_BYTES, "[string \"");
        append_from(reader, file, length, EXCERPT_BYTES, function->source);
        while ((uint8_t)file[length] >= ' ' && (uint8_t)file[length] < 0x80)
            length++;
        append(file, length, JD_LUA_FILE_BYTES, "\"]");
    }
}
