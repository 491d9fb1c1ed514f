/* The interfaces are COM's, from corprof.idl: an object begins with a pointer to its table of methods. */
#include "runtimes/coreclr/inprocess/profiler.h"

#include <link.h>
#include <string.h>

#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/sites.h"
#include "runtimes/coreclr/inprocess/thread_names.h"

typedef int32_t status;
typedef void method(void);

struct object {
    method *const *methods;
};

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

enum { OK = 0, FAILED = INT32_MIN + 0x4005, NO_INTERFACE = INT32_MIN + 0x4002 };

/* Places in the tables of IUnknown, IClassFactory, ICorProfilerCallback11 and ICorProfilerInfo5. */
enum { QUERY_INTERFACE, ADD_REFERENCE, RELEASE_REFERENCE, CREATE_INSTANCE, LOCK_SERVER, FACTORY_METHODS };
enum {
    INITIALIZE = 3,
    THREAD_DESTROYED = 30,
    THREAD_ASSIGNED = 31,
    SUSPEND_STARTED = 42,
    SUSPEND_ABORTED = 44,
    RESUME_FINISHED = 46,
    THREAD_NAME_CHANGED = 72,
    COLLECTION_STARTED = 73,
    LOAD_AS_NOTIFICATION_ONLY = 97,
    CALLBACK_METHODS,
};
enum { GET_THREAD_INFO = 12, SET_EVENT_MASKS = 82 };

enum { MONITOR_THREADS = 0x200, MONITOR_SUSPENDS = 0x10000, HIGH_MONITOR_BASIC_GC = 0x10 };
enum { FOR_GC = 1, FOR_SHUTDOWN = 4, FOR_GC_PREPARATION = 7, OLDEST_GENERATION = 2 };

static struct object *runtime;

/* ---- Pauses ----
 *
 * The workstation collector runs on the thread that ran out of memory. With the server collector that thread only wakes
 * a collector's thread, by a condition variable, so the pause belongs to whoever last signalled that variable. */

enum { REMEMBERED_SIGNALS = 61 };

static struct signal {
    uintptr_t condition;
    uint32_t thread;
} signals[REMEMBERED_SIGNALS];

static THREAD_LOCAL struct {
    uintptr_t last_condition;
    uint32_t requester;
    bool is_managed, is_pausing;
} own;

/* The runtime makes one suspension at a time. */
static uint32_t generation;

void jd_clr_before_wait(const struct jd_hook *hook, const uintptr_t *arguments) {
    (void)hook;
    own.last_condition = arguments[0];
}

void jd_clr_before_broadcast(const struct jd_hook *hook, const uintptr_t *arguments) {
    (void)hook;
    if (!own.is_managed)
        return;
    struct signal *signal = &signals[arguments[0] % REMEMBERED_SIGNALS];
    STORE(signal->condition, arguments[0]);
    STORE(signal->thread, jd_thread.serial);
}

/* A pause of the background collector starts no collection, and belongs to one of the oldest generation. */
static status suspend_started(struct object *self, int reason) {
    (void)self;
    if (reason == FOR_SHUTDOWN || own.is_pausing || !jd_self())
        return OK;
    bool is_collection = reason == FOR_GC || reason == FOR_GC_PREPARATION;
    const struct signal *signal = &signals[own.last_condition % REMEMBERED_SIGNALS];
    own.requester = !own.is_managed && LOAD(signal->condition) == own.last_condition ? LOAD(signal->thread) : 0;
    own.is_pausing = true;
    STORE(generation, is_collection ? OLDEST_GENERATION : 0);
    jd_runtime_pause_begin(jd_site_id(is_collection ? "gc" : "runtime suspension", "", 0), jd_ticks());
    jd_runtime_set_world_stopped(true);
    return OK;
}

static status collection_started(struct object *self, int count, const int *is_collected) {
    (void)self;
    uint32_t oldest = 0;
    for (int index = 0; index < count && index <= OLDEST_GENERATION; index++)
        oldest = is_collected[index] ? (uint32_t)index : oldest;
    STORE(generation, oldest);
    return OK;
}

static status suspension_ended(void) {
    if (!own.is_pausing)
        return OK;
    own.is_pausing = false;
    jd_runtime_set_world_stopped(false);
    jd_runtime_collection_end(own.requester, LOAD(generation));
    return OK;
}

/* ---- Threads ---- */

static status thread_assigned(struct object *self, uintptr_t thread, uint32_t tid) {
    (void)self;
    own.is_managed |= jd_self() && jd_thread.slot->tid == tid;
    jd_clr_thread_started(thread, tid);
    return OK;
}

static status thread_destroyed(struct object *self, uintptr_t thread) {
    (void)self;
    jd_clr_thread_destroyed(thread);
    return OK;
}

static status thread_name_changed(struct object *self, uintptr_t thread, uint32_t length, const uint16_t *name) {
    (void)self;
    uint32_t tid = 0;
    ((status(*)(struct object *, uintptr_t, uint32_t *))runtime->methods[GET_THREAD_INFO])(runtime, thread, &tid);
    jd_clr_thread_named(thread, tid, name, name ? length : 0);
    return OK;
}

/* ---- The objects ---- */

static status succeed(void) {
    return OK;
}

static status initialize(struct object *self, struct object *unknown) {
    (void)self;
    static const struct guid INFO_5 = {0x07602928, 0xCE38, 0x4B83, {0x81, 0xE7, 0x74, 0xAD, 0xAF, 0x78, 0x12, 0x14}};
    if (((status(*)(struct object *, const struct guid *, struct object **))unknown->methods[QUERY_INTERFACE])(
            unknown, &INFO_5, &runtime))
        return FAILED;
    return ((status(*)(struct object *, uint32_t, uint32_t))runtime->methods[SET_EVENT_MASKS])(
        runtime, MONITOR_THREADS | MONITOR_SUSPENDS, HIGH_MONITOR_BASIC_GC);
}

static status load_as_notification_only(struct object *self, int *answer) {
    (void)self;
    *answer = true;
    return OK;
}

/* The first word of the ids of IUnknown, IClassFactory, and ICorProfilerCallback 1 to 11. A later callback interface
 * would have methods beyond the table. */
static status query_interface(struct object *self, const struct guid *id, struct object **result) {
    static const uint32_t KNOWN[] = {0,          1,          0x176FBED1, 0x8A8CC829, 0x4FD2ED52, 0x7B63B2E3, 0x8DFBA405,
                                     0xFC13DF4B, 0xF76A2DBA, 0x5BED9B15, 0x27583EC3, 0xCEC5B60E, 0x42350846};
    *result = NULL;
    for (size_t index = 0; index < sizeof KNOWN / sizeof *KNOWN; index++)
        *result = id->first == KNOWN[index] ? self : *result;
    return *result ? OK : NO_INTERFACE;
}

static status create_instance(struct object *factory, struct object *outer, const struct guid *id,
                              struct object **result) {
    (void)factory, (void)outer;
    static method *methods[CALLBACK_METHODS] = {
        [QUERY_INTERFACE] = (method *)query_interface,
        [INITIALIZE] = (method *)initialize,
        [THREAD_DESTROYED] = (method *)thread_destroyed,
        [THREAD_ASSIGNED] = (method *)thread_assigned,
        [SUSPEND_STARTED] = (method *)suspend_started,
        [SUSPEND_ABORTED] = (method *)suspension_ended,
        [RESUME_FINISHED] = (method *)suspension_ended,
        [THREAD_NAME_CHANGED] = (method *)thread_name_changed,
        [COLLECTION_STARTED] = (method *)collection_started,
        [LOAD_AS_NOTIFICATION_ONLY] = (method *)load_as_notification_only,
    };
    static struct object profiler = {methods};
    for (size_t index = 0; index < CALLBACK_METHODS; index++)
        methods[index] = methods[index] ? methods[index] : (method *)succeed;
    return query_interface(&profiler, id, result);
}

static status get_class_object(const struct guid *class, const struct guid *id, struct object **result) {
    (void)class;
    static method *const METHODS[FACTORY_METHODS] = {(method *)query_interface, (method *)succeed, (method *)succeed,
                                                     (method *)create_instance, (method *)succeed};
    static struct object factory = {METHODS};
    return query_interface(&factory, id, result);
}

/* A handle is the loader's own entry for the library, unless it is one of the two special values. */
uintptr_t jd_clr_dlsym(const struct jd_call *call) {
    uintptr_t handle = call->arguments[0];
    bool is_agent = handle && handle != UINTPTR_MAX && ((const struct link_map *)handle)->l_ld == _DYNAMIC;
    if (is_agent && !strcmp((const char *)call->arguments[1], "DllGetClassObject"))
        return (uintptr_t)get_class_object;
    return jd_call_real(call);
}
