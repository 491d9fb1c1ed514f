/* A full collection tells its events in this order:
 *
 *     START  STOPPING_WORLD  MARK_START  MARK_END  WORLD_STARTED  RECLAIM_END
 *
 * An incremental one has no START, and a collector built without threads has no world. One that is given up says
 * nothing of it: it falls silent after START, or leaves out MARK_END and what follows the world's start. So a pause is
 * opened only once its end is sure to be told, and is dated back to its start. */
#include "inprocess/agent/boehm.h"

#include <signal.h>

#include "inprocess/agent/agent.h"
#include "inprocess/writer/sites.h"

/* From GC_EventType. */
enum { START = 0, MARK_START = 1, MARK_END = 2, RECLAIM_END = 4, STOPPING_WORLD = 6, WORLD_STARTED = 9 };

typedef void event_callback(int event);

static uintptr_t adopted; /* an address in the library */
static event_callback *programs_callback;
static bool world_is_stopped;

/* The collector's lock guards this. */
static struct collection {
    uint64_t start_ticks; /* 0 if none has begun */
    uint32_t thread;
    bool is_open, is_marked;
} collection;

static void open_pause(struct jd_thread *self) {
    static uint32_t name;
    name = name ? name : jd_site_id("gc", "", 0);
    if (!collection.is_open)
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_PAUSE_BEGIN, name, 0, collection.start_ticks);
    collection.is_open = true;
}

static void follow(struct jd_thread *self, int event) {
    bool has_begun = collection.start_ticks && collection.thread == self->serial;
    if (!collection.is_open && (event == START || (!has_begun && (event == STOPPING_WORLD || event == MARK_START))))
        collection = (struct collection){jd_ticks(), self->serial, .is_open = false};
    if (collection.start_ticks && (event == STOPPING_WORLD || event == MARK_END))
        open_pause(self);
    collection.is_marked |= event == MARK_END;
    if (event == RECLAIM_END || (event == WORLD_STARTED && !collection.is_marked)) {
        if (collection.is_open)
            jd_ring_write(self, JD_RING_WAITS, JD_RECORD_PAUSE_END, 0, 0, jd_ticks());
        collection = (struct collection){0};
    }
}

/* The collector stops a thread with a signal, whose handler waits here. The call that it interrupted then looks long.
 */
EXPORT int sigsuspend(const sigset_t *mask) {
    if (LOAD(world_is_stopped))
        STORE(jd_thread.was_suspended, true);
    return NEXT(sigsuspend)(mask);
}

static void on_event(int event) {
    if (event == STOPPING_WORLD || event == WORLD_STARTED)
        STORE(world_is_stopped, event == STOPPING_WORLD);
    struct jd_thread *self = jd_self();
    if (self)
        follow(self, event);
    event_callback *callback = ACQUIRE(programs_callback);
    if (callback)
        callback(event);
}

/* The real one still runs, for its lock: once this returns, the callback before is no longer in use. */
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

const struct jd_hook JD_BOEHM_HOOKS[] = {
    {"GC_set_on_collection_event", .around = set_callback},
    {"GC_get_on_collection_event", .around = get_callback},
    {0},
};

static uintptr_t function_named(const struct jd_dynamic *library, const char *name) {
    const ElfW(Sym) *symbol = jd_dynamic_find(library, name, NULL);
    return symbol ? jd_dynamic_address(library, symbol) : 0;
}

bool jd_boehm_adopt(const struct jd_dynamic *library) {
    uintptr_t set = function_named(library, "GC_set_on_collection_event");
    if (!set)
        return false;
    uintptr_t get = function_named(library, "GC_get_on_collection_event");
    uintptr_t has_started = function_named(library, "GC_is_init_called");
    /* One that has started may hold its own lock while it waits for the loader's. */
    if (adopted || !get || !has_started || ((int (*)(void))has_started)()) {
        jd_count_drop(JD_DROP_HOOKS);
        return false;
    }
    adopted = set;
    RELEASE(programs_callback, ((event_callback * (*)(void)) get)());
    ((void (*)(event_callback *))set)(on_event);
    return true;
}

void jd_boehm_forget(uintptr_t start, uintptr_t end) {
    if (adopted >= start && adopted < end)
        adopted = 0;
}
