#include "formats/recording/encoder.h"

#include "base/units.h"
#include "base/varint.h"
#include "formats/recording/format.h"

enum { MAX_FIELDS = 24, LINES_LENGTH_BYTES = 3, JOINED_LINES_BYTES = 4096 };

static void append(struct encoder *encoder, enum entry_type type, int64_t time_ns, const void *body, size_t size) {
    ARRAY_RESERVE(encoder->chunk, encoder->chunk.count + size + 3 * VARINT_MAX_BYTES);
    uint8_t *at = put_varint(encoder->chunk.items + encoder->chunk.count, type);
    at = put_varint(at, zigzag_encode(time_ns - encoder->time_ns));
    at = put_varint(at, size);
    encoder->chunk.count = (size_t)((uint8_t *)mempcpy(at, body, size) - encoder->chunk.items);
    encoder->time_ns = time_ns;
}

static uint64_t new_id(struct map *ids, const void *item) {
    map_put(ids, (uintptr_t)item, ids->count + 1);
    return ids->count;
}

static uint64_t name_id(struct encoder *encoder, const char *text) {
    if (!text || !*text)
        return 0;
    struct recent_name *recent = &encoder->recent_names[(uintptr_t)text / 8 % RECENT_NAMES];
    if (recent->name && !strcmp(recent->name, text))
        return recent->id;
    const char *name = catalog_string(&encoder->catalog, text);
    uint64_t id = map_get(&encoder->name_ids, (uintptr_t)name);
    if (!id) {
        uint8_t body[VARINT_MAX_BYTES + NAME_MAX_BYTES];
        id = new_id(&encoder->name_ids, name);
        uint8_t *end = mempcpy(put_varint(body, id), name, strlen(name));
        append(encoder, ENTRY_NAME, encoder->time_ns, body, (size_t)(end - body));
    }
    *recent = (struct recent_name){name, id};
    return id;
}

static void append_numbers(struct encoder *encoder, enum entry_type type, const uint64_t *values, size_t count) {
    uint8_t body[MAX_FIELDS * VARINT_MAX_BYTES];
    uint8_t *at = body;
    for (size_t index = 0; index < count; index++)
        at = put_varint(at, values[index]);
    append(encoder, type, encoder->time_ns, body, (size_t)(at - body));
}

static uint64_t location_id(struct encoder *encoder, const struct location *location) {
    uint64_t id = map_get(&encoder->location_ids, (uintptr_t)location);
    if (id)
        return id;
    uint64_t values[] = {new_id(&encoder->location_ids, location),
                         name_id(encoder, location->function),
                         name_id(encoder, location->file),
                         location->line,
                         name_id(encoder, location->module),
                         name_id(encoder, location->build_id),
                         location->address,
                         location->entry,
                         location->flags,
                         location->function_line,
                         name_id(encoder, location->function_file)};
    append_numbers(encoder, ENTRY_LOCATION, values, COUNT_OF(values));
    return values[0];
}

static uint64_t stack_id(struct encoder *encoder, const struct stack *stack) {
    uint64_t id = stack ? map_get(&encoder->stack_ids, (uintptr_t)stack) : 0;
    if (id || !stack)
        return id;
    uint64_t caller = stack_id(encoder, stack->caller);
    uint64_t location = location_id(encoder, stack->location);
    uint64_t values[] = {new_id(&encoder->stack_ids, stack), caller, location, stack->incomplete};
    append_numbers(encoder, ENTRY_STACK, values, COUNT_OF(values));
    return values[0];
}

static uint64_t load_unsigned(const void *member, size_t size) {
    return size == 1   ? *(const uint8_t *)member
           : size == 2 ? *(const uint16_t *)member
           : size == 4 ? *(const uint32_t *)member
                       : *(const uint64_t *)member;
}

static uint8_t *put_field(struct encoder *encoder, uint8_t *at, const struct field *field, const void *member,
                          int64_t time_ns) {
    switch (field->kind) {
    case FIELD_DURATION:
        return put_varint(at, (uint64_t)clamp_ns(*(const int64_t *)member, 0, TIME_MAX));
    case FIELD_EARLIER:
        return put_varint(at, (uint64_t)(time_ns - clamp_ns(*(const int64_t *)member, 0, time_ns)));
    case FIELD_DOUBLE: {
        uint64_t bits;
        memcpy(&bits, member, sizeof bits);
        return put_varint(at, bits);
    }
    case FIELD_NAME:
    case FIELD_OPTIONAL_NAME:
        return put_varint(at, name_id(encoder, *(const char *const *)member));
    case FIELD_STACK:
        return put_varint(at, stack_id(encoder, *(const struct stack *const *)member));
    case FIELD_OPS: {
        const struct present *present = member;
        at = put_varint(at, present->op_count);
        for (size_t index = 0; index < present->op_count; index++)
            at = put_varint(put_varint(at, name_id(encoder, present->ops[index].name)), present->ops[index].bytes);
        return at;
    }
    case FIELD_NUMBERS: {
        const struct numbers *numbers = member;
        at = put_varint(at, numbers->count);
        for (size_t index = 0; index < numbers->count; index++)
            at = put_varint(at, numbers->values[index]);
        return at;
    }
    default:
        return put_varint(at, load_unsigned(member, field->size));
    }
}

static inline uint64_t stable_name_id(struct encoder *encoder, const char *text) {
    struct recent_name *recent = &encoder->stable_names[(uintptr_t)text / 16 % RECENT_NAMES];
    if (recent->name != text)
        *recent = (struct recent_name){text, name_id(encoder, text)};
    return recent->id;
}

static bool can_join_last_line(const struct encoder *encoder, const struct trace_entry *trace, uint64_t thread,
                               int64_t time_ns) {
    const struct open_lines *lines = &encoder->lines;
    return lines->end && lines->end == encoder->chunk.count && lines->end - lines->body < JOINED_LINES_BYTES &&
           lines->pid == trace->pid && lines->tid == trace->tid && lines->thread == thread && time_ns >= lines->last_ns;
}

/* A thread's lines share an entry for as long as nothing comes between them. */
static void add_line(struct encoder *encoder, const struct trace_entry *trace, int64_t time_ns) {
    struct open_lines *lines = &encoder->lines;
    byte_array *chunk = &encoder->chunk;
    uint64_t thread = stable_name_id(encoder, trace->thread);
    uint64_t site = stable_name_id(encoder, trace->site);
    bool joins = can_join_last_line(encoder, trace, thread, time_ns);
    if (!joins)
        append(encoder, ENTRY_TRACE, time_ns, "", 0);
    ARRAY_RESERVE(*chunk, chunk->count + (8 + trace->words.count) * VARINT_MAX_BYTES);
    uint8_t *at = chunk->items + chunk->count;
    if (!joins) {
        at += LINES_LENGTH_BYTES - 1;
        *lines = (struct open_lines){(size_t)(at - chunk->items), 0, trace->pid, trace->tid, thread, time_ns};
        at = put_varint(put_varint(put_varint(at, trace->pid), trace->tid), thread);
    }
    at = put_varint(put_varint(put_varint(at, site), (uint64_t)(time_ns - lines->last_ns)), trace->words.count);
    for (size_t index = 0; index < trace->words.count; index++)
        at = put_varint(at, trace->words.values[index]);
    lines->last_ns = time_ns;
    lines->end = chunk->count = (size_t)(at - chunk->items);

    /* The length has a fixed size, so that it can be raised as lines are added. */
    put_padded_varint(chunk->items + lines->body - LINES_LENGTH_BYTES, lines->end - lines->body, LINES_LENGTH_BYTES);
}

static void add_cycle(struct encoder *encoder, const struct present_entry *present, int64_t time_ns) {
    struct open_cycles *cycles = &encoder->cycles;
    byte_array *chunk = &encoder->chunk;
    if (!cycles->end || cycles->end != chunk->count || cycles->end - cycles->body >= JOINED_LINES_BYTES) {
        append(encoder, ENTRY_CYCLES, time_ns, "", 0);
        ARRAY_RESERVE(*chunk, chunk->count + LINES_LENGTH_BYTES);
        chunk->count += LINES_LENGTH_BYTES - 1;
        *cycles = (struct open_cycles){chunk->count, .packing.entry_ns = time_ns};
    }
    ARRAY_RESERVE(*chunk, chunk->count + PACKED_CYCLE_MAX_BYTES);
    cycles->end = chunk->count =
        (size_t)(pack_cycle(&cycles->packing, present, chunk->items + chunk->count) - chunk->items);
    put_padded_varint(chunk->items + cycles->body - LINES_LENGTH_BYTES, cycles->end - cycles->body, LINES_LENGTH_BYTES);
}

static __attribute__((noinline)) void add_fields(struct encoder *encoder, const struct entry *entry, int64_t time_ns) {
    uint8_t body[(MAX_FIELDS + 2 * PRESENT_MAX_OPS + MAX_NUMBERS) * VARINT_MAX_BYTES];
    uint8_t *at = body;
    for (const struct field *field = ENTRY_FIELDS[entry->type]; field->kind != FIELD_END; field++)
        at = put_field(encoder, at, field, (const char *)entry + field->offset, time_ns);
    /* Trailing fields of 0 are left off, since a reader takes a missing field for 0. */
    while (at > body && !at[-1])
        at--;
    append(encoder, entry->type, time_ns, body, (size_t)(at - body));
}

void encoder_add(struct encoder *encoder, const struct entry *entry) {
    int64_t time_ns = clamp_ns(entry->time_ns, 0, TIME_MAX);
    if (entry->type == ENTRY_TRACE)
        add_line(encoder, &entry->trace, time_ns);
    else if (entry->type == ENTRY_PRESENT && entry->present.present.cycle.period_ns)
        add_cycle(encoder, &entry->present, time_ns);
    else
        add_fields(encoder, entry, time_ns);
}

void encoder_next_chunk(struct encoder *encoder) {
    encoder->lines.end = encoder->cycles.end = 0;
    encoder->chunk.count = 0;
    encoder->time_ns = 0;
}

void encoder_free(struct encoder *encoder) {
    encoder->lines.end = encoder->cycles.end = 0;
    ARRAY_FREE(encoder->chunk);
    catalog_free(&encoder->catalog);
    map_free(&encoder->name_ids);
    map_free(&encoder->location_ids);
    map_free(&encoder->stack_ids);
    memset(encoder->recent_names, 0, sizeof encoder->recent_names);
    memset(encoder->stable_names, 0, sizeof encoder->stable_names);
    encoder->time_ns = 0;
}
