#include "formats/export/pprof.h"

#include <zlib.h>

#include "analysis/profile/profile_functions.h"
#include "base/memory.h"
#include "base/units.h"
#include "formats/export/protobuf.h"

/* The numbers of the fields in profile.proto. */
// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING,
       PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES,
       MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { PLACE_ID = 1, PLACE_MAPPING, PLACE_ADDRESS, PLACE_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };
// clang-format on

/* A message's fields may come in any order, so each table is written as it grows, and they are joined at the end. */
struct table {
    struct protobuf message;
    struct map ids;
};

struct pprof {
    struct protobuf head;
    struct table strings, mappings, places, functions;
};

/* Returns true if the id is new. Ids count from 1. */
static bool find_id(struct table *table, uint64_t key, uint64_t *id) {
    *id = map_get(&table->ids, key);
    if (*id)
        return false;
    *id = table->ids.count + 1;
    map_put(&table->ids, key, *id);
    return true;
}

static uint64_t string_index(struct pprof *pprof, const char *text) {
    uint64_t id;
    if (find_id(&pprof->strings, hash_string(text), &id))
        protobuf_string(&pprof->strings.message, PROFILE_STRING, text);
    return id - 1;
}

/* Addresses are the module's own, and it needs no more naming. */
static uint64_t mapping_id(struct pprof *pprof, const struct location *location) {
    uint64_t id;
    if (!find_id(&pprof->mappings, hash_mix((uintptr_t)location->module, (uintptr_t)location->build_id), &id))
        return id;
    struct protobuf *message = &pprof->mappings.message;
    size_t mark = protobuf_open(message, PROFILE_MAPPING);
    protobuf_integer(message, MAPPING_ID, id);
    protobuf_integer(message, MAPPING_LIMIT, UINT64_MAX);
    protobuf_integer(message, MAPPING_FILE, string_index(pprof, location->module));
    protobuf_integer(message, MAPPING_BUILD_ID, string_index(pprof, location->build_id));
    for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        protobuf_integer(message, field, true);
    protobuf_close(message, mark);
    return id;
}

/* `location` is null for a label. */
static void add_line(struct pprof *pprof, const struct location *location, const char *label) {
    uint64_t id;
    if (find_id(&pprof->functions, location ? function_key(location) : hash_string(label), &id)) {
        struct protobuf *message = &pprof->functions.message;
        size_t mark = protobuf_open(message, PROFILE_FUNCTION);
        protobuf_integer(message, FUNCTION_ID, id);
        protobuf_integer(message, FUNCTION_NAME, string_index(pprof, location ? location->function : label));
        protobuf_integer(message, FUNCTION_FILE, string_index(pprof, location ? function_file(location) : ""));
        protobuf_integer(message, FUNCTION_LINE, location ? function_line(location) : 0);
        protobuf_close(message, mark);
    }
    struct protobuf *message = &pprof->places.message;
    size_t mark = protobuf_open(message, PLACE_LINE);
    protobuf_integer(message, LINE_FUNCTION, id);
    protobuf_integer(message, LINE_NUMBER, location ? location->line : 0);
    protobuf_close(message, mark);
}

static uint64_t label_id(struct pprof *pprof, const char *label) {
    uint64_t id;
    if (find_id(&pprof->places, hash_string(label), &id)) {
        size_t mark = protobuf_open(&pprof->places.message, PROFILE_LOCATION);
        protobuf_integer(&pprof->places.message, PLACE_ID, id);
        add_line(pprof, NULL, label);
        protobuf_close(&pprof->places.message, mark);
    }
    return id;
}

/* One of pprof's locations is a function with those inlined into it. Moves `*frame` on to their caller. */
static uint64_t place_id(struct pprof *pprof, const struct stack **frame) {
    const struct stack *first = *frame;
    uint64_t key = 0;
    for (bool inlined = true; *frame && inlined; *frame = (*frame)->caller) {
        key = hash_mix(key, (uintptr_t)(*frame)->location);
        inlined = (*frame)->location->flags & LOCATION_INLINED;
    }
    uint64_t id;
    if (!find_id(&pprof->places, key, &id))
        return id;
    struct protobuf *message = &pprof->places.message;
    size_t mark = protobuf_open(message, PROFILE_LOCATION);
    protobuf_integer(message, PLACE_ID, id);
    protobuf_integer(message, PLACE_MAPPING, mapping_id(pprof, first->location));
    protobuf_integer(message, PLACE_ADDRESS, first->location->address);
    for (const struct stack *each = first; each && each != *frame; each = each->caller)
        add_line(pprof, each->location, NULL);
    protobuf_close(message, mark);
    return id;
}

/* For a label and a value's type, which are both two strings. */
static void add_pair(struct pprof *pprof, uint32_t field, const char *first, const char *second) {
    _Static_assert((int)VALUE_TYPE == LABEL_KEY && (int)VALUE_UNIT == LABEL_TEXT, "they are laid out alike");
    size_t mark = protobuf_open(&pprof->head, field);
    protobuf_integer(&pprof->head, VALUE_TYPE, string_index(pprof, first));
    protobuf_integer(&pprof->head, VALUE_UNIT, string_index(pprof, second));
    protobuf_close(&pprof->head, mark);
}

static void add_sample(struct pprof *pprof, const struct profile_stack *stack) {
    static const char *const FRAMES[DURINGS] = {"none", "on time", "hitch"};
    struct protobuf *message = &pprof->head;
    size_t sample = protobuf_open(message, PROFILE_SAMPLE);
    size_t list = protobuf_open(message, SAMPLE_LOCATIONS);
    if (profile_stack_label(stack))
        protobuf_varint(message, label_id(pprof, profile_stack_label(stack)));
    for (const struct stack *frame = stack->stack; frame;)
        protobuf_varint(message, place_id(pprof, &frame));
    if (stack->stack && stack->stack->incomplete)
        protobuf_varint(message, label_id(pprof, PROFILE_INCOMPLETE));
    protobuf_close(message, list);

    list = protobuf_open(message, SAMPLE_VALUES);
    protobuf_varint(message, stack->samples);
    protobuf_varint(message, (uint64_t)stack->ns);
    protobuf_close(message, list);

    char *thread = thread_group_label(&stack->thread->thread_group);
    add_pair(pprof, SAMPLE_LABEL, "thread", thread);
    free(thread);
    add_pair(pprof, SAMPLE_LABEL, "process", stack->thread->process);
    add_pair(pprof, SAMPLE_LABEL, "frame", FRAMES[stack->during]);
    protobuf_close(message, sample);
}

/* pprof takes the first mapping for the program. */
static void add_first_mapping(struct pprof *pprof, const struct profile *profile) {
    ARRAY_EACH (stack, profile->stacks) {
        const struct stack *root = stack->stack;
        while (root && root->caller)
            root = root->caller;
        if (root && !root->incomplete && stack->thread == profile->threads.items[0] &&
            !location_is_system(root->location)) {
            mapping_id(pprof, root->location);
            return;
        }
    }
}

static void write_packed(FILE *out, z_stream *packer, struct protobuf *message, int flush) {
    uint8_t packed[1 << 14];
    packer->next_in = message->bytes.items;
    packer->avail_in = (uInt)message->bytes.count;
    do {
        packer->next_out = packed;
        packer->avail_out = sizeof packed;
        deflate(packer, flush);
        fwrite(packed, 1, sizeof packed - packer->avail_out, out);
    } while (!packer->avail_out);
    protobuf_free(message);
}

static void write_and_free(FILE *out, struct pprof *pprof) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    z_stream packer = {0};
    if (deflateInit2(&packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    struct table *tables[] = {&pprof->mappings, &pprof->places, &pprof->functions, &pprof->strings};
    write_packed(out, &packer, &pprof->head, Z_NO_FLUSH);
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        write_packed(out, &packer, &tables[index]->message, index + 1 < COUNT_OF(tables) ? Z_NO_FLUSH : Z_FINISH);
        map_free(&tables[index]->ids);
    }
    deflateEnd(&packer);
}

void write_pprof(FILE *out, const struct report *report, const struct profile_filter *filter) {
    const struct profile *profile = &report->profile;
    const char *measure = filter->off_cpu ? "off_cpu" : "cpu";
    struct pprof pprof = {0};
    string_index(&pprof, "");
    add_pair(&pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
    add_pair(&pprof, PROFILE_SAMPLE_TYPE, measure, "nanoseconds");
    add_first_mapping(&pprof, profile);
    ARRAY_EACH (stack, profile->stacks)
        if (profile_filter_holds(filter, stack))
            add_sample(&pprof, stack);
    protobuf_integer(&pprof.head, PROFILE_TIME, report->run.unix_ns + (uint64_t)(profile->start_ns - report->start_ns));
    protobuf_integer(&pprof.head, PROFILE_DURATION, (uint64_t)profile->wall_ns);
    double hz = filter->off_cpu ? 0 : profile_sample_hz(profile);
    add_pair(&pprof, PROFILE_PERIOD_TYPE, measure, "nanoseconds");
    protobuf_integer(&pprof.head, PROFILE_PERIOD, hz > 1e-6 ? (uint64_t)(SECOND / hz) : 0);
    write_and_free(out, &pprof);
}
