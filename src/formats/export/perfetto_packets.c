/* Field numbers are those of protos/perfetto/trace/ in Perfetto's source. */
#include "formats/export/perfetto_packets.h"

#include "base/memory.h"

enum { TRACE_PACKET = 1 };
enum {
    PACKET_CLOCKS = 6,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_SAMPLE = 66,
};
enum { STATE_CLEARED = 1, STATE_NEEDED = 2 };
enum { CLOCKS_CLOCK = 1, CLOCKS_PRIMARY = 2, CLOCK_ID = 1, CLOCK_TIME = 2, REAL_TIME = 1, MONOTONIC = 3 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { OWNER_PID = 1, OWNER_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6, COUNTER_UNIT = 3 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_COUNT = 30,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
};
enum { ARGUMENT_KEY = 1, ARGUMENT_NUMBER = 4, ARGUMENT_TEXT = 17 };
enum { SAMPLE_CPU = 1, SAMPLE_PID = 2, SAMPLE_TID = 3, SAMPLE_STACK = 4, SAMPLE_MODE = 5, USER_MODE = 2 };

/* The fields of InternedData. Each of their items starts with its id. */
enum table {
    CATEGORIES = 1,
    EVENT_NAMES = 2,
    ARGUMENT_KEYS = 3,
    FUNCTIONS = 5,
    FRAMES = 6,
    STACKS = 7,
    BUILD_IDS = 16,
    PATH_PARTS = 17,
    MODULES = 19,
    ARGUMENT_TEXTS = 29,
};
enum { ITEM_ID = 1, ITEM_TEXT = 2 };
enum { MODULE_BUILD_ID = 2, MODULE_PATH = 7, FRAME_FUNCTION = 2, FRAME_MODULE = 3, FRAME_ADDRESS = 4, STACK_FRAME = 2 };

static void write_packet(struct packets *packets) {
    struct protobuf *packet = &packets->packet;
    if (packets->interned.bytes.count)
        protobuf_bytes(packet, PACKET_INTERNED, packets->interned.bytes.items, packets->interned.bytes.count);
    protobuf_integer(packet, PACKET_SEQUENCE, 1);
    protobuf_integer(packet, PACKET_FLAGS, packets->has_begun ? STATE_NEEDED : STATE_CLEARED);
    protobuf_bytes(&packets->framed, TRACE_PACKET, packet->bytes.items, packet->bytes.count);
    fwrite(packets->framed.bytes.items, 1, packets->framed.bytes.count, packets->out);
    packet->bytes.count = packets->interned.bytes.count = packets->framed.bytes.count = 0;
    packets->has_begun = true;
}

static void add_clock(struct protobuf *packet, uint32_t clock, uint64_t time_ns) {
    size_t mark = protobuf_open(packet, CLOCKS_CLOCK);
    protobuf_integer(packet, CLOCK_ID, clock);
    protobuf_integer(packet, CLOCK_TIME, time_ns);
    protobuf_close(packet, mark);
}

void packets_set_clock(struct packets *packets, int64_t time_ns, uint64_t unix_ns) {
    struct protobuf *packet = &packets->packet;
    size_t mark = protobuf_open(packet, PACKET_CLOCKS);
    add_clock(packet, MONOTONIC, (uint64_t)time_ns);
    add_clock(packet, REAL_TIME, unix_ns);
    protobuf_integer(packet, CLOCKS_PRIMARY, MONOTONIC);
    protobuf_close(packet, mark);
    mark = protobuf_open(packet, PACKET_DEFAULTS);
    protobuf_integer(packet, PACKET_CLOCK, MONOTONIC);
    protobuf_close(packet, mark);
    write_packet(packets);
}

/* ---- Interning ---- */

static uint64_t known_id(const struct packets *packets, enum table table, uint64_t key) {
    return map_get(&packets->ids, hash_mix(key, table));
}

/* Opens an item, whose id is then `packets->ids.count`. */
static size_t open_item(struct packets *packets, enum table table, uint64_t key) {
    map_put(&packets->ids, hash_mix(key, table), packets->ids.count + 1);
    size_t mark = protobuf_open(&packets->interned, table);
    protobuf_integer(&packets->interned, ITEM_ID, packets->ids.count);
    return mark;
}

static uint64_t close_item(struct packets *packets, size_t mark) {
    protobuf_close(&packets->interned, mark);
    return packets->ids.count;
}

static uint64_t add_text(struct packets *packets, enum table table, uint64_t key, const char *text) {
    size_t mark = open_item(packets, table, key);
    protobuf_string(&packets->interned, ITEM_TEXT, text);
    return close_item(packets, mark);
}

static uint64_t intern_text(struct packets *packets, enum table table, const char *text) {
    uint64_t key = hash_string(text);
    uint64_t id = known_id(packets, table, key);
    return id ? id : add_text(packets, table, key, text);
}

/* The reader puts a slash before each part of a path, and takes a build id as bytes. */
static uint64_t intern_module(struct packets *packets, const struct location *location) {
    uint64_t key = hash_mix((uintptr_t)location->module, (uintptr_t)location->build_id);
    if (known_id(packets, MODULES, key))
        return known_id(packets, MODULES, key);
    uint64_t path = intern_text(packets, PATH_PARTS, location->module + (*location->module == '/'));
    uint8_t bytes[NAME_MAX_BYTES / 2];
    size_t size = 0;
    for (const char *hex = location->build_id; hex[0] && hex[1] && size < sizeof bytes; hex += 2)
        bytes[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    size_t mark = open_item(packets, BUILD_IDS, key);
    protobuf_bytes(&packets->interned, ITEM_TEXT, bytes, size);
    uint64_t build_id = close_item(packets, mark);
    mark = open_item(packets, MODULES, key);
    protobuf_integer(&packets->interned, MODULE_BUILD_ID, build_id);
    protobuf_integer(&packets->interned, MODULE_PATH, path);
    return close_item(packets, mark);
}

static uint64_t intern_frame(struct packets *packets, const struct location *location) {
    if (known_id(packets, FRAMES, (uintptr_t)location))
        return known_id(packets, FRAMES, (uintptr_t)location);
    uint64_t function = intern_text(packets, FUNCTIONS, location->function);
    uint64_t module = intern_module(packets, location);
    size_t mark = open_item(packets, FRAMES, (uintptr_t)location);
    protobuf_integer(&packets->interned, FRAME_FUNCTION, function);
    protobuf_integer(&packets->interned, FRAME_MODULE, module);
    protobuf_integer(&packets->interned, FRAME_ADDRESS, location->address);
    return close_item(packets, mark);
}

static uint64_t intern_stack(struct packets *packets, const struct stack *stack) {
    if (known_id(packets, STACKS, (uintptr_t)stack))
        return known_id(packets, STACKS, (uintptr_t)stack);
    uint64_t frames[STACK_MAX_DEPTH];
    size_t depth = 0;
    for (const struct stack *frame = stack; frame && depth < STACK_MAX_DEPTH; frame = frame->caller)
        frames[depth++] = intern_frame(packets, frame->location);
    size_t mark = open_item(packets, STACKS, (uintptr_t)stack);
    while (depth)
        protobuf_integer(&packets->interned, STACK_FRAME, frames[--depth]);
    return close_item(packets, mark);
}

/* ---- Tracks ---- */

/* Small numbers make for small events. */
static bool find_track(struct packets *packets, uint64_t key, uint64_t *track) {
    *track = map_get(&packets->tracks, key);
    if (*track)
        return true;
    *track = packets->tracks.count + 1;
    map_put(&packets->tracks, key, *track);
    return false;
}

static void describe_owner(struct packets *packets, uint64_t track, uint32_t pid, uint32_t tid, const char *name) {
    struct protobuf *packet = &packets->packet;
    size_t mark = protobuf_open(packet, PACKET_TRACK);
    protobuf_integer(packet, TRACK_UUID, track);
    size_t owner = protobuf_open(packet, tid ? TRACK_THREAD : TRACK_PROCESS);
    protobuf_integer(packet, OWNER_PID, pid);
    if (tid)
        protobuf_integer(packet, OWNER_TID, tid);
    if (name)
        protobuf_string(packet, tid ? THREAD_NAME : PROCESS_NAME, name);
    protobuf_close(packet, owner);
    protobuf_close(packet, mark);
    write_packet(packets);
}

uint64_t process_track(struct packets *packets, uint32_t pid, const char *name) {
    uint64_t track = 0;
    if (pid && (!find_track(packets, (uint64_t)pid << 32, &track) || name))
        describe_owner(packets, track, pid, 0, name);
    return track;
}

uint64_t thread_track(struct packets *packets, uint32_t pid, uint32_t tid, const char *name) {
    uint64_t track;
    if (!find_track(packets, (uint64_t)pid << 32 | tid, &track))
        describe_owner(packets, track, pid, tid, name);
    return track;
}

uint64_t child_track(struct packets *packets, uint64_t parent, uint64_t key, enum track_kind kind, const char *name,
                     const char *suffix) {
    static const uint8_t UNITS[] = {[TRACK_OF_NANOSECONDS] = 1, [TRACK_OF_COUNTS] = 2, [TRACK_OF_BYTES] = 3};
    uint64_t track;
    if (find_track(packets, hash_mix(hash_mix(hash_string(suffix), parent), key), &track))
        return track;
    struct protobuf *packet = &packets->packet;
    char *title = format_string("%s%s", name, suffix);
    size_t mark = protobuf_open(packet, PACKET_TRACK);
    protobuf_integer(packet, TRACK_UUID, track);
    protobuf_string(packet, TRACK_NAME, title);
    if (parent)
        protobuf_integer(packet, TRACK_PARENT, parent);
    if (kind != TRACK_OF_SLICES) {
        size_t counter = protobuf_open(packet, TRACK_COUNTER);
        protobuf_integer(packet, COUNTER_UNIT, UNITS[kind]);
        protobuf_close(packet, counter);
    }
    protobuf_close(packet, mark);
    write_packet(packets);
    free(title);
    return track;
}

/* ---- Events ---- */

void event_open(struct packets *packets, uint64_t track, enum packet_event type, int64_t time_ns, const char *category,
                const char *name) {
    struct protobuf *packet = &packets->packet;
    protobuf_integer(packet, PACKET_TIME, (uint64_t)time_ns);
    packets->event_mark = protobuf_open(packet, PACKET_EVENT);
    protobuf_integer(packet, EVENT_TYPE, type);
    protobuf_integer(packet, EVENT_TRACK, track);
    if (name) {
        protobuf_integer(packet, EVENT_CATEGORY, intern_text(packets, CATEGORIES, category));
        protobuf_integer(packet, EVENT_NAME, intern_text(packets, EVENT_NAMES, name));
    }
}

void event_close(struct packets *packets) {
    protobuf_close(&packets->packet, packets->event_mark);
    write_packet(packets);
}

static void add_argument(struct packets *packets, const char *key, uint32_t field, uint64_t value) {
    size_t mark = protobuf_open(&packets->packet, EVENT_ARGUMENT);
    protobuf_integer(&packets->packet, ARGUMENT_KEY, intern_text(packets, ARGUMENT_KEYS, key));
    protobuf_integer(&packets->packet, field, value);
    protobuf_close(&packets->packet, mark);
}

void event_add_number(struct packets *packets, const char *key, int64_t value) {
    add_argument(packets, key, ARGUMENT_NUMBER, (uint64_t)value);
}

void event_add_text(struct packets *packets, const char *key, const char *text) {
    if (text && *text)
        add_argument(packets, key, ARGUMENT_TEXT, intern_text(packets, ARGUMENT_TEXTS, text));
}

void event_add_stack(struct packets *packets, const char *key, const struct stack *stack) {
    if (!stack)
        return;
    uint64_t id = known_id(packets, ARGUMENT_TEXTS, (uintptr_t)stack);
    if (!id) {
        size_t size = 0;
        for (const struct stack *frame = stack; frame; frame = frame->caller)
            size += strlen(frame->location->function) + sizeof " < ";
        char *text = allocate(size);
        char *end = text;
        for (const struct stack *frame = stack; frame; frame = frame->caller)
            end = stpcpy(stpcpy(end, frame == stack ? "" : " < "), frame->location->function);
        id = add_text(packets, ARGUMENT_TEXTS, (uintptr_t)stack, text);
        free(text);
    }
    add_argument(packets, key, ARGUMENT_TEXT, id);
}

void event_start_flow(struct packets *packets) {
    protobuf_fixed64(&packets->packet, EVENT_FLOW, ++packets->flows);
}

void event_end_flow(struct packets *packets) {
    protobuf_fixed64(&packets->packet, EVENT_FLOW_END, packets->flows);
}

void event_close_slice(struct packets *packets, uint64_t track, int64_t end_ns) {
    event_close(packets);
    packets_end_slice(packets, track, end_ns);
}

void packets_end_slice(struct packets *packets, uint64_t track, int64_t time_ns) {
    event_open(packets, track, SLICE_END, time_ns, NULL, NULL);
    event_close(packets);
}

void packets_count(struct packets *packets, uint64_t track, int64_t time_ns, int64_t value) {
    event_open(packets, track, COUNTER, time_ns, NULL, NULL);
    protobuf_integer(&packets->packet, EVENT_COUNT, (uint64_t)value);
    event_close(packets);
}

void packets_sample(struct packets *packets, uint32_t pid, uint32_t tid, int64_t time_ns, const struct stack *stack) {
    struct protobuf *packet = &packets->packet;
    protobuf_integer(packet, PACKET_TIME, (uint64_t)time_ns);
    size_t mark = protobuf_open(packet, PACKET_SAMPLE);
    protobuf_integer(packet, SAMPLE_CPU, 0);
    protobuf_integer(packet, SAMPLE_PID, pid);
    protobuf_integer(packet, SAMPLE_TID, tid);
    protobuf_integer(packet, SAMPLE_STACK, intern_stack(packets, stack));
    protobuf_integer(packet, SAMPLE_MODE, USER_MODE);
    protobuf_close(packet, mark);
    write_packet(packets);
}

void packets_free(struct packets *packets) {
    protobuf_free(&packets->packet);
    protobuf_free(&packets->interned);
    protobuf_free(&packets->framed);
    map_free(&packets->ids);
    map_free(&packets->tracks);
}
