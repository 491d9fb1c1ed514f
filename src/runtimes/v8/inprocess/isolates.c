/* Asks each of Node's V8 isolates for its code events and its collections, through the API that Node exports to addons.
 *
 * Flags such as --perf-basic-prof would write files, and are part of the key of V8's code cache, so a program's cached
 * code would be refused. Node has no hook for a new isolate either. So the agent watches a few calls that every isolate
 * makes before it runs the user's script, and there asks V8 to interrupt the script at the next safe point. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"
#include "inprocess/agent/runtimes/report.h"
#include "inprocess/agent/threads/names.h"
#include "inprocess/writer/sites.h"
#include "runtimes/v8/inprocess/code_events.h"

/* Those of Node 16 to 25. */
enum { OLDEST_VERSION = 9, NEWEST_VERSION = 14, FIRST_WITHOUT_KEY = 11 };

/* From v8::GCType, whose later members have moved; V8 10.1 added the second of these. */
enum { SCAVENGE = 1, MINOR_MARK_SWEEP = 2, MARK_COMPACT = 4, OLD_MARK_COMPACT = 2, FIRST_WITH_MINOR_MARK_SWEEP = 10 };
enum { WITH_EXISTING_CODE = 1, YOUNG_GENERATION = 0, OLD_GENERATION = 1 };

typedef void collection_callback(void *isolate, int type, int flags);

/* A member function takes its object first. */
static struct {
    const char *(*version)(void);
    void *(*current_isolate)(void);
    bool (*is_in_context)(void *isolate);
    void (*request_interrupt)(void *isolate, void (*callback)(void *isolate, void *data), void *data);
    void (*set_code_handler)(void *isolate, int options, void (*handler)(const void *event));
    void (*call_before_collections)(void *isolate, collection_callback *callback, int types);
    void (*call_after_collections)(void *isolate, collection_callback *callback, int types);
    /* Either may be null. The first is no part of the public API. */
    uintptr_t (*builtins_in_use)(void *isolate);
    void (*original_builtins)(void *isolate, uintptr_t *start, size_t *size);
    const pthread_key_t *isolate_key; /* under which each thread keeps its isolate; null in later versions */
} v8;

static int full_collection;
static THREAD_LOCAL bool has_asked;

static void before_collection(void *isolate, int type, int flags) {
    (void)isolate, (void)flags;
    static uint32_t name;
    if (!LOAD(name) && jd_self())
        STORE(name, jd_site_id("gc", "", 0));
    jd_write_object(JD_RECORD_PAUSE_BEGIN, LOAD(name), type == full_collection ? OLD_GENERATION : YOUNG_GENERATION);
}

static void after_collection(void *isolate, int type, int flags) {
    (void)isolate, (void)type, (void)flags;
    jd_runtime_pause_end();
}

/* Node 22 and earlier leave a worker with the name of the thread that made it. Later ones call it this. */
static void name_worker(const struct jd_thread *self) {
    const struct jd_slot *first = jd_process.segment->slots;
    if (self->slot->tid != jd_process.pid && !strncmp(self->slot->name, first->name, sizeof first->name))
        jd_name_thread(0, "WorkerThread");
}

static void watch_isolate(void *isolate, void *data) {
    (void)data;
    const struct jd_thread *self = jd_self();
    if (!self)
        return;
    name_worker(self);
    int types = SCAVENGE | MINOR_MARK_SWEEP | full_collection;
    v8.call_before_collections(isolate, before_collection, types);
    v8.call_after_collections(isolate, after_collection, types);
    if (v8.builtins_in_use && v8.original_builtins) {
        uintptr_t original = 0;
        size_t size = 0;
        v8.original_builtins(isolate, &original, &size);
        jd_v8_set_builtins(original, v8.builtins_in_use(isolate), size);
    }
    v8.set_code_handler(isolate, WITH_EXISTING_CODE, jd_v8_on_code_event);
}

/* Until V8 has made its key, it takes the value of key 0 for the current isolate. That key is never V8's, since the
 * agent made one earlier. An isolate that has a context is fully set up. */
static void look_for_isolate(const struct jd_hook *hook, const uintptr_t *arguments) {
    (void)hook, (void)arguments;
    if (has_asked || (v8.isolate_key && !LOAD(*v8.isolate_key)))
        return;
    void *isolate = v8.current_isolate();
    if (!isolate || !v8.is_in_context(isolate))
        return;
    int saved = errno;
    has_asked = true;
    v8.request_interrupt(isolate, watch_isolate, NULL);
    errno = saved;
}

/* The main thread reads process.env as it starts, and a worker gets its script from its event loop. The last two are
 * for a Node that has libuv as a library of its own. */
static const struct jd_hook IMPORTS[] = {
    {"getenv", .before = look_for_isolate},      {"epoll_wait", .before = look_for_isolate},
    {"epoll_pwait", .before = look_for_isolate}, {"uv_os_getenv", .before = look_for_isolate},
    {"uv_run", .before = look_for_isolate},      {0},
};

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "node_module_register") &&
           jd_dynamic_function(library, "_ZN2v82V810GetVersionEv");
}

#define FIND(member, symbol) (v8.member = (__typeof__(v8.member))jd_dynamic_function(library, symbol))

static bool find_functions(const struct jd_dynamic *library) {
    v8.isolate_key = (const pthread_key_t *)jd_dynamic_variable(library, "_ZN2v88internal7Isolate12isolate_key_E");
    FIND(builtins_in_use, "_ZNK2v88internal7Isolate18embedded_blob_codeEv");
    FIND(original_builtins, "_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm");
    return FIND(version, "_ZN2v82V810GetVersionEv") && FIND(current_isolate, "_ZN2v87Isolate13TryGetCurrentEv") &&
           FIND(is_in_context, "_ZN2v87Isolate9InContextEv") &&
           FIND(request_interrupt, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_") &&
           FIND(set_code_handler,
                "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE") &&
           FIND(call_before_collections,
                "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_") &&
           FIND(call_after_collections,
                "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_");
}

/* The version is like "11.3.244.8-node.38". Electron's has its own name there. */
static bool attach(const struct jd_dynamic *library) {
    const char *version = sizeof(void *) == 8 && find_functions(library) ? v8.version() : "";
    int major = 0;
    for (const char *digit = version; *digit >= '0' && *digit <= '9' && major <= NEWEST_VERSION; digit++)
        major = major * 10 + *digit - '0';
    if (!strstr(version, "-node.") || major < OLDEST_VERSION || major > NEWEST_VERSION ||
        (major < FIRST_WITHOUT_KEY && !v8.isolate_key)) {
        jd_runtime_unsupported(JD_RUNTIME_V8);
        return false;
    }
    full_collection = major < FIRST_WITH_MINOR_MARK_SWEEP ? OLD_MARK_COMPACT : MARK_COMPACT;
    return true;
}

const struct jd_runtime jd_v8_runtime = {.detect = detect, .attach = attach, .imports = IMPORTS};
