#include "formats/recording/decoder.h"

#include <string.h>

#include "base/units.h"
#include "base/varint.h"
#include "formats/recording/format.h"
#include "formats/recording/packed_cycles.h"

struct input {
    const uint8_t *at, *end;
    bool bad;
};

/* Space for an entry's lists. */
struct lists {
    struct op ops[PRESENT_MAX_OPS];
    uint64_t numbers[MAX_NUMBERS];
};

/* At the end of the input, every value is 0. */
static uint64_t take_varint(struct input *input) {
    uint64_t value = 0;
    if (input->at < input->end && !get_varint(&input->at, input->end, &value))
        input->bad = true;
    return value;
}

static uint64_t take_at_most(struct input *input, uint64_t most) {
    uint64_t value = take_varint(input);
    input->bad |= value > most;
    return value > most ? 0 : value;
}

/* An id may be missing because the chunk that defined it was damaged. */
static const char *take_name(struct decoder *decoder, struct input *input, bool optional) {
    uint64_t id = take_varint(input);
    const char *name = id ? map_get_pointer(&decoder->names, id) : NULL;
    return name || (optional && !id) ? name : catalog_string(decoder->catalog, id ? "(lost)" : "");
}

static void define(struct decoder *decoder, enum entry_type type, struct input *input) {
    uint64_t id = take_at_most(input, SEGMENT_MAX_IDS);
    if (!id) {
        input->bad = true;
    } else if (type == ENTRY_NAME) {
        size_t length = (size_t)(input->end - input->at);
        map_put_pointer(&decoder->names, id,
                        catalog_name(decoder->catalog, length ? (const char *)input->at : "", length));
    } else if (type == ENTRY_LOCATION) {
        struct location location;
        location.function = take_name(decoder, input, false);
        location.file = take_name(decoder, input, false);
        location.line = (uint32_t)take_at_most(input, UINT32_MAX);
        location.module = take_name(decoder, input, false);
        location.build_id = take_name(decoder, input, false);
        location.address = take_varint(input);
        location.entry = take_varint(input);
        location.flags = (uint32_t)take_varint(input);
        location.function_line = take_at_most(input, UINT32_MAX);
        location.function_file = take_name(decoder, input, true);
        map_put_pointer(&decoder->locations, id, catalog_location(decoder->catalog, &location));
    } else {
        uint64_t caller_id = take_varint(input);
        const struct stack *caller = map_get_pointer(&decoder->stacks, caller_id);
        const struct location *location = map_get_pointer(&decoder->locations, take_varint(input));
        bool incomplete = take_varint(input) || (caller_id && !caller);
        map_put_pointer(&decoder->stacks, id, catalog_stack(decoder->catalog, caller, location, incomplete));
    }
}

static void take_unsigned(struct input *input, void *member, size_t size) {
    if (size == 1)
        *(uint8_t *)member = (uint8_t)take_at_most(input, UINT8_MAX);
    else if (size == 2)
        *(uint16_t *)member = (uint16_t)take_at_most(input, UINT16_MAX);
    else if (size == 4)
        *(uint32_t *)member = (uint32_t)take_at_most(input, UINT32_MAX);
    else
        *(uint64_t *)member = take_varint(input);
}

static struct numbers take_numbers(struct input *input, struct lists *lists) {
    size_t count = (size_t)take_at_most(input, MAX_NUMBERS);
    for (size_t index = 0; index < count; index++)
        lists->numbers[index] = take_varint(input);
    return (struct numbers){lists->numbers, count};
}

static void take_lines(struct decoder *decoder, struct input *input, struct entry *entry, struct lists *lists) {
    while (input->at < input->end && !input->bad) {
        entry->trace.site = take_name(decoder, input, false);
        entry->time_ns += (int64_t)take_at_most(input, (uint64_t)(TIME_MAX - entry->time_ns));
        entry->trace.words = take_numbers(input, lists);
        if (!input->bad)
            decoder->on_entry(decoder->context, entry);
    }
}

static void take_field(struct decoder *decoder, struct input *input, const struct field *field, struct entry *entry,
                       struct lists *lists) {
    void *member = (char *)entry + field->offset;
    switch (field->kind) {
    case FIELD_BOOLEAN:
        *(bool *)member = take_varint(input);
        break;
    case FIELD_DURATION:
        *(int64_t *)member = (int64_t)take_at_most(input, TIME_MAX);
        break;
    case FIELD_EARLIER:
        *(int64_t *)member = entry->time_ns - (int64_t)take_at_most(input, (uint64_t)entry->time_ns);
        break;
    case FIELD_DOUBLE:
        memcpy(member, &(uint64_t){take_varint(input)}, sizeof(double));
        break;
    case FIELD_NAME:
    case FIELD_OPTIONAL_NAME:
        *(const char **)member = take_name(decoder, input, field->kind == FIELD_OPTIONAL_NAME);
        break;
    case FIELD_STACK:
        *(const struct stack **)member = map_get_pointer(&decoder->stacks, take_varint(input));
        break;
    case FIELD_OPS: {
        struct present *present = member;
        present->op_count = (uint8_t)take_at_most(input, PRESENT_MAX_OPS);
        present->ops = lists->ops;
        for (size_t index = 0; index < present->op_count; index++) {
            lists->ops[index].name = take_name(decoder, input, false);
            lists->ops[index].bytes = take_varint(input);
        }
        break;
    }
    case FIELD_NUMBERS:
        *(struct numbers *)member = take_numbers(input, lists);
        break;
    default:
        take_unsigned(input, member, field->size);
    }
}

static bool take_cycles(struct decoder *decoder, int64_t time_ns, struct input *body) {
    struct cycle_packing packing = {.entry_ns = time_ns};
    for (struct entry entry; body->at < body->end; decoder->on_entry(decoder->context, &entry))
        if (!unpack_cycle(&packing, &body->at, body->end, &entry))
            return false;
    return true;
}

static bool take_entry(struct decoder *decoder, enum entry_type type, int64_t time_ns, struct input *body) {
    if (type == ENTRY_CYCLES)
        return take_cycles(decoder, time_ns, body);
    if (!ENTRY_FIELDS[type]) {
        define(decoder, type, body);
        return !body->bad;
    }
    struct entry entry;
    struct lists lists;
    memset(&entry, 0, sizeof entry);
    entry.type = type;
    entry.time_ns = time_ns;
    for (const struct field *field = ENTRY_FIELDS[type]; field->kind != FIELD_END; field++)
        take_field(decoder, body, field, &entry, &lists);
    if (type == ENTRY_PRESENT)
        entry.present.present.time_ns = time_ns;
    if (type == ENTRY_EVENT || type == ENTRY_STALL_THREAD || type == ENTRY_PAUSE)
        entry.event.end_ns = time_ns;
    if (type == ENTRY_TRACE)
        take_lines(decoder, body, &entry, &lists);
    else if (!body->bad)
        decoder->on_entry(decoder->context, &entry);
    return !body->bad;
}

bool decoder_add_chunk(struct decoder *decoder, uint32_t segment, const uint8_t *bytes, size_t size) {
    if (segment != decoder->segment)
        decoder_free(decoder);
    decoder->segment = segment;
    int64_t time_ns = 0;
    for (struct input input = {bytes, size ? bytes + size : bytes, false}; input.at < input.end;) {
        uint64_t type = take_varint(&input);
        uint64_t step = take_at_most(&input, 2 * (uint64_t)TIME_MAX);
        uint64_t body_size = take_varint(&input);
        time_ns += zigzag_decode(step);
        if (input.bad || body_size > (uint64_t)(input.end - input.at) || time_ns < 0 || time_ns > TIME_MAX)
            return false;
        struct input body = {input.at, input.at + body_size, false};
        input.at = body.end;
        if (type == ENTRY_TRACE && decoder->without_traces)
            continue;
        if (!type || type >= ENTRY_TYPES)
            decoder->unknown_entries++;
        else if (!take_entry(decoder, (enum entry_type)type, time_ns, &body))
            return false;
    }
    return true;
}

void decoder_free(struct decoder *decoder) {
    map_free(&decoder->names);
    map_free(&decoder->locations);
    map_free(&decoder->stacks);
}
