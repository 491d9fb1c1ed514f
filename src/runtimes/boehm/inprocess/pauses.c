/* Records the pauses of the Boehm collector. The collector has room for one event callback, so the agent takes that
 * place and calls the program's callback in turn.
 *
 * A full collection reports its events in this order:
 *
 *     START  STOPPING_WORLD  MARK_START  MARK_END  WORLD_STARTED  RECLAIM_END
 *
 * An incremental collection has no START, and a collector built without threads has no events for the world. An
 * abandoned collection has no event of its own: it falls silent after START, or leaves out MARK_END and RECLAIM_END.
 * So a pause is opened only once an event is sure to end it, and is dated back to the collection's start. */
#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"
#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/sites.h"

/* From GC_EventType. */
enum { START = 0, MARK_START = 1, MARK_END = 2, RECLAIM_END = 4, STOPPING_WORLD = 6, WORLD_STARTED = 9 };

typedef void event_callback(int event);

static event_callback *programs_callback;

/* The collector's lock guards this. */
static struct collection {
    uint64_t start_ticks; /* 0 if none has begun */
    uint32_t thread;
    bool is_open, is_marked;
} collection;

static void open_pause(void) {
    static uint32_t name;
    name = name ? name : jd_site_id("gc", "", 0);
    if (!collection.is_open)
        jd_runtime_pause_begin(name, collection.start_ticks);
    collection.is_open = true;
}

static void track_collection(struct jd_thread *self, int event) {
    bool has_begun = collection.start_ticks && collection.thread == self->serial;
    if (!collection.is_open && (event == START || (!has_begun && (event == STOPPING_WORLD || event == MARK_START))))
        collection = (struct collection){jd_ticks(), self->serial, .is_open = false};
    if (collection.start_ticks && (event == STOPPING_WORLD || event == MARK_END))
        open_pause();
    collection.is_marked |= event == MARK_END;
    if (event == RECLAIM_END || (event == WORLD_STARTED && !collection.is_marked)) {
        if (collection.is_open)
            jd_runtime_pause_end();
        collection = (struct collection){0};
    }
}

static void on_event(int event) {
    if (event == STOPPING_WORLD || event == WORLD_STARTED)
        jd_runtime_set_world_stopped(event == STOPPING_WORLD);
    struct jd_thread *self = jd_self();
    if (self)
        track_collection(self, event);
    event_callback *callback = ACQUIRE(programs_callback);
    if (callback)
        callback(event);
}

/* The real function still runs, to take the collector's lock: once this returns, the old callback is no longer in use.
 */
static uintptr_t set_callback(const struct jd_call *call) {
    if (call->arguments[0] != (uintptr_t)on_event)
        RELEASE(programs_callback, (event_callback *)call->arguments[0]);
    ((void (*)(event_callback *))call->real)(on_event);
    return 0;
}

static uintptr_t get_callback(const struct jd_call *call) {
    uintptr_t installed = jd_call_real(call);
    return installed == (uintptr_t)on_event ? (uintptr_t)ACQUIRE(programs_callback) : installed;
}

static const struct jd_hook HOOKS[] = {
    {"GC_set_on_collection_event", .around = set_callback},
    {"GC_get_on_collection_event", .around = get_callback},
    {0},
};

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "GC_set_on_collection_event");
}

static bool attach(const struct jd_dynamic *library) {
    uintptr_t set = jd_dynamic_function(library, "GC_set_on_collection_event");
    uintptr_t get = jd_dynamic_function(library, "GC_get_on_collection_event");
    uintptr_t has_started = jd_dynamic_function(library, "GC_is_init_called");
    /* A collector that has started may hold its own lock while it waits for the loader's, which the caller holds. */
    if (!get || !has_started || ((int (*)(void))has_started)())
        return false;
    RELEASE(programs_callback, ((event_callback * (*)(void)) get)());
    ((void (*)(event_callback *))set)(on_event);
    return true;
}

const struct jd_runtime jd_boehm_runtime = {.detect = detect, .attach = attach, .hooks = HOOKS};
