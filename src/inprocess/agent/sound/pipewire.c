/* PipeWire: a cycle is the process event of a stream or a filter.
 *
 * A listener is a version and a row of functions. The agent gives PipeWire a row of its own, and each of those
 * functions calls the program's. PipeWire tells a client of no xrun, so they are read from the graph's clock. */
#include "inprocess/agent/sound/graph.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"

/* Places in pw_stream_events and pw_filter_events. Today's versions are 2 and 1. */
enum { DESTROY = 0, STATE_CHANGED = 1, STREAM_IO_CHANGED = 3, STREAM_PROCESS = 7, FILTER_PROCESS = 6 };
enum { NEWEST_VERSION = 8, IO_POSITION = 7, CLOCK_FREEWHEELS = 1, LONGEST_WAIT_NAPS = 1000 };

static const uint32_t MOST_SUPPLIED = 1024 * JD_CYCLE_PARTS;

struct events {
    uint32_t version;
    uintptr_t functions[];
};

/* struct spa_io_clock, with which a struct spa_io_position starts. Before version 0.3.80 its last fields are zero. */
struct clock {
    uint32_t flags, id;
    char name[64];
    uint64_t start_ns;
    uint32_t seconds, samples; /* one sample lasts this fraction */
    uint64_t position, quantum;
    uint64_t unread[6];
    uint64_t lost_samples;
};

/* struct pw_buffer, and what it leads to. */
struct buffer {
    const struct {
        uint32_t meta_count, data_count;
        const void *metas;
        const struct {
            uint32_t type, flags;
            int64_t fd;
            uint32_t map_offset, most_bytes;
            const void *bytes;
            const struct {
                uint32_t offset, size;
                int32_t stride;
            } * chunk;
        } * datas;
    } * contents;
    const void *user_data;
    uint64_t size, requested;
};

typedef void event_function(void *data, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

static void pass_on(const struct jd_sound *sound, int event, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                    uintptr_t e) {
    uintptr_t function = ((const struct events *)sound->process.function)->functions[event];
    if (function)
        ((event_function *)function)(sound->process.data, a, b, c, d, e);
}

/* The numbers are pasted together in octal. */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define EVERY_EVENT(each) EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02)
#define DEFINE_FORWARDER(event)                                                                                 \
    static void forward_##event(void *sound, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) { \
        pass_on(sound, event, a, b, c, d, e);                                                                   \
    }
#define LIST_FORWARDER(event) forward_##event,

EVERY_EVENT(DEFINE_FORWARDER)
static event_function *const FORWARDERS[JD_PIPEWIRE_EVENTS] = {EVERY_EVENT(LIST_FORWARDER)};

/* A filter is handed its clock. A stream's may be unmapped by another thread, which first waits for its readers. */
static bool read_clock(struct jd_sound *sound, const struct clock *given, struct clock *copy) {
    FETCH_ADD(sound->pipewire.readers, 1);
    const struct clock *clock = given ? given : __atomic_load_n(&sound->pipewire.position, __ATOMIC_SEQ_CST);
    if (clock)
        *copy = *clock;
    FETCH_ADD(sound->pipewire.readers, -1u);
    return clock && copy->seconds && copy->samples && copy->start_ns && copy->quantum <= UINT32_MAX;
}

static void on_io_changed(void *context, uintptr_t id, uintptr_t area, uintptr_t size) {
    struct jd_sound *sound = context;
    if ((uint32_t)id == IO_POSITION) {
        const void *position = (uint32_t)size >= sizeof(struct clock) ? (const void *)area : NULL;
        __atomic_store_n(&sound->pipewire.position, position, __ATOMIC_SEQ_CST);
        for (int naps = 0; __atomic_load_n(&sound->pipewire.readers, __ATOMIC_SEQ_CST) && naps < LONGEST_WAIT_NAPS;
             naps++)
            jd_nap();
        jd_graph_pause(sound);
    }
    pass_on(sound, STREAM_IO_CHANGED, id, area, size, 0, 0);
}

static bool has_property(const struct jd_sound *sound, const char *key, const char *word) {
    uintptr_t properties = jd_sound_ask(sound->pipewire.get_properties, LOAD(sound->handle), 0, 0);
    const char *value =
        properties ? (const char *)jd_sound_ask(sound->pipewire.get_property, properties, (uintptr_t)key, 0) : NULL;
    for (; value && *value; value++)
        if (jd_starts_with(value, word))
            return true;
    return false;
}

/* Streams also carry video. Connecting one gives it a class such as Stream/Output/Audio. */
static void on_state_changed(void *context, uintptr_t old_state, uintptr_t state, uintptr_t error) {
    struct jd_sound *sound = context;
    if (!sound->pipewire.is_filter && LOAD(sound->handle))
        STORE(sound->pipewire.is_sound,
              has_property(sound, "media.class", "Audio") || has_property(sound, "media.type", "Audio"));
    jd_graph_pause(sound);
    pass_on(sound, STATE_CHANGED, old_state, state, error, 0, 0);
}

static void on_destroy(void *sound) {
    pass_on(sound, DESTROY, 0, 0, 0, 0, 0);
    jd_sound_close(sound);
}

static void begin_cycle(struct jd_sound *sound, const struct clock *clock) {
    if (clock->id != sound->pipewire.clock_id)
        jd_graph_pause(sound);
    bool has_driver_xrun = LOAD(sound->graph.start_ns) && clock->lost_samples > sound->pipewire.lost_samples;
    sound->pipewire.clock_id = clock->id;
    sound->pipewire.lost_samples = clock->lost_samples;
    bool skipped = jd_graph_begin(
        sound, &(struct jd_graph_clock){(int64_t)clock->start_ns, (uint32_t)clock->position, (uint32_t)clock->quantum,
                                        clock->samples / clock->seconds, clock->flags & CLOCK_FREEWHEELS});
    if (skipped || has_driver_xrun)
        jd_sound_write_xrun(sound, jd_sound_now_ns());
}

static void jd_pipewire_process(void *context, uintptr_t position) {
    struct jd_sound *sound = context;
    bool is_filter = sound->pipewire.is_filter;
    const struct clock *given = is_filter ? (const struct clock *)position : NULL;
    struct clock before, after;
    bool is_cycle = LOAD(sound->pipewire.is_sound) && LOAD(sound->handle) && read_clock(sound, given, &before);
    bool is_judged = is_cycle && LOAD(sound->graph.start_ns) && !(before.flags & CLOCK_FREEWHEELS);
    bool is_repeat = is_judged && (uint32_t)before.position == sound->graph.position;
    if (is_cycle)
        begin_cycle(sound, &before);
    uint64_t covered = is_cycle ? LOAD(sound->graph.supplied) / JD_CYCLE_PARTS * before.quantum : 0;
    STORE(sound->pipewire.has_queued, false);
    pass_on(sound, is_filter ? FILTER_PROCESS : STREAM_PROCESS, position, 0, 0, 0, 0);
    if (!is_cycle)
        return;
    /* The graph has gone on to its next cycle without this one's sound. A callback may also have ended its filter. */
    bool was_left_behind = is_judged && LOAD(sound->graph.start_ns) && LOAD(sound->handle) &&
                           read_clock(sound, given, &after) && after.id == before.id &&
                           after.position - before.position > covered;
    /* Calls that piled up behind a slow one find no buffer to fill. */
    if (is_repeat && !was_left_behind && !LOAD(sound->pipewire.has_queued))
        jd_cycle_cancel(sound->source, jd_sound_key(sound));
    jd_graph_end(sound, was_left_behind ? JD_CYCLE_MISSED : 0);
    if (was_left_behind)
        jd_sound_write_xrun(sound, sound->graph.end_ns);
}

/* Null for a listener that is to stay as it is. Only the first that has a process event gets it from the graph. */
static struct jd_sound *open_listener(const struct jd_call *call, uintptr_t handle, bool is_filter) {
    const uintptr_t *listener = call->arguments + call->hook->argument;
    const struct events *events = (const struct events *)listener[0];
    int process = is_filter ? FILTER_PROCESS : STREAM_PROCESS;
    if (jd_sound_is_nested() || !events || events->version > NEWEST_VERSION || !events->functions[process] ||
        jd_sound_find(JD_SOURCE_PIPEWIRE, handle))
        return NULL;
    struct jd_sound *sound = jd_sound_open(JD_SOURCE_PIPEWIRE, handle);
    if (!sound)
        return NULL;
    sound->process = (struct jd_callback){listener[0], (void *)listener[1]};
    sound->pipewire.is_filter = sound->pipewire.is_sound = is_filter;
    sound->pipewire.get_properties = jd_sound_function(call, "pw_stream_get_properties");
    sound->pipewire.get_property = jd_sound_function(call, "pw_properties_get");
    sound->pipewire.events.version = events->version;
    uintptr_t *functions = sound->pipewire.events.functions;
    for (int event = 0; event < JD_PIPEWIRE_EVENTS; event++)
        functions[event] = (uintptr_t)FORWARDERS[event];
    functions[DESTROY] = (uintptr_t)on_destroy;
    functions[STATE_CHANGED] = (uintptr_t)on_state_changed;
    functions[process] = (uintptr_t)jd_pipewire_process;
    if (!is_filter)
        functions[STREAM_IO_CHANGED] = (uintptr_t)on_io_changed;
    return sound;
}

static bool is_of_filter(const struct jd_call *call) {
    return jd_starts_with(call->hook->name, "pw_filter");
}

static uintptr_t add_listener(const struct jd_call *call) {
    struct jd_sound *sound = open_listener(call, call->arguments[0], is_of_filter(call));
    return sound ? jd_sound_call_with(call, call->hook->argument, (uintptr_t)&sound->pipewire.events, sound)
                 : jd_call_real(call);
}

/* Until the stream exists, the call's own address stands for it. */
static uintptr_t new_simple(const struct jd_call *call) {
    struct jd_sound *sound = open_listener(call, (uintptr_t)call, is_of_filter(call));
    if (!sound)
        return jd_call_real(call);
    uintptr_t handle = jd_sound_call_with(call, call->hook->argument, (uintptr_t)&sound->pipewire.events, sound);
    if (handle)
        RELEASE(sound->handle, handle);
    else
        jd_sound_close(sound);
    return handle;
}

/* A listener that was removed gets no destroy event. */
static uintptr_t destroy(const struct jd_call *call) {
    struct jd_sound *sound = jd_sound_find(JD_SOURCE_PIPEWIRE, call->arguments[0]);
    uintptr_t result = jd_call_real(call);
    if (sound && LOAD(sound->handle) == call->arguments[0])
        jd_sound_close(sound);
    return result;
}

/* Only a buffer for playback comes with a request. One with no stride is taken to be as long as was asked. */
static void note_supplied(struct jd_sound *sound, const struct buffer *buffer) {
    uint32_t requested = buffer->requested ? (uint32_t)buffer->requested : LOAD(sound->pipewire.requested);
    __auto_type chunk = requested && buffer->contents->data_count ? buffer->contents->datas[0].chunk : NULL;
    STORE(sound->pipewire.requested, requested);
    STORE(sound->pipewire.has_queued, true);
    if (!chunk)
        return;
    uint64_t samples = chunk->stride > 0 ? chunk->size / (uint32_t)chunk->stride : requested;
    uint64_t supplied = LOAD(sound->graph.supplied) + samples * JD_CYCLE_PARTS / requested;
    STORE(sound->graph.supplied, supplied < MOST_SUPPLIED ? (uint32_t)supplied : MOST_SUPPLIED);
}

static uintptr_t queue_buffer(const struct jd_call *call) {
    struct jd_sound *sound = jd_sound_find(JD_SOURCE_PIPEWIRE, call->arguments[0]);
    if (sound && LOAD(sound->pipewire.is_sound) && call->arguments[1])
        note_supplied(sound, (const struct buffer *)call->arguments[1]);
    return jd_call_real(call);
}

const struct jd_hook JD_PIPEWIRE_HOOKS[] = {
    {"pw_stream_add_listener", .around = add_listener, .argument = 2},
    {"pw_filter_add_listener", .around = add_listener, .argument = 2},
    {"pw_stream_new_simple", .around = new_simple, .argument = 3},
    {"pw_filter_new_simple", .around = new_simple, .argument = 3},
    {"pw_stream_destroy", .around = destroy},
    {"pw_filter_destroy", .around = destroy},
    {"pw_stream_queue_buffer", .around = queue_buffer},
    {0},
};
