/* HotSpot, the VM of OpenJDK. It gets no option and no agent: judder reads it by the tables that it exports. */
#include "inprocess/agent/graphics/x11_copies.h"
#include "inprocess/agent/runtimes/report.h"
#include "runtimes/hotspot/inprocess/safepoints.h"
#include "runtimes/hotspot/inprocess/tables.h"
#include "runtimes/hotspot/inprocess/thread_names.h"
#include "runtimes/hotspot/inprocess/walker.h"

/* The shape of frames differs on other processors. */
#ifdef __x86_64__
static const bool CAN_WALK = true;
#else
static const bool CAN_WALK = false;
#endif

/* Only the thread that creates the VM runs before this is done. `code` is any of libjvm's. */
static void start_reading(void *jni, uintptr_t code) {
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    if (!CAN_WALK || !jd_hotspot_start_walker(jni)) {
        jd_runtime_unsupported(JD_RUNTIME_HOTSPOT);
        return;
    }
    /* Without it the compilers note what was inlined only at safepoints, so that samples in between go to the wrong
     * method. It changes no generated code. */
    jd_hotspot_enable_flag("DebugNonSafepoints");
    jd_own_runtime.hide((const void *)code);
}

static uintptr_t create_vm(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    if ((int32_t)result)
        return result;
    void *jni = *(void **)call->arguments[1];
    start_reading(jni, call->real);
    jd_hotspot_watch_safepoints();
    if (jd_hotspot_layout.is_ready)
        jd_hotspot_start_naming_threads(jni);
    return result;
}

/* The VM starts its first Java thread soon after it begins to run Java, and long before its creation ends. */
static uintptr_t start_thread(const struct jd_call *call) {
    start_reading((void *)call->arguments[0], call->real);
    return jd_hotspot_name_thread_after(call);
}

static const struct jd_hook HOOKS[] = {
    {"JNI_CreateJavaVM", .around = create_vm},
    {"JVM_StartThread", .around = start_thread},
    {"JVM_SetNativeThreadName", .around = jd_hotspot_name_thread_after},
    {0},
};

/* A VM thread that collects all by itself makes no calls, so its samples are the only chance to see that it has begun.
 */
static uint32_t walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    jd_hotspot_poll_safepoints();
    return jd_hotspot_walk_self(frames, capacity, cut);
}

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "JNI_CreateJavaVM") && jd_dynamic_function(library, "JVM_StartThread");
}

static bool attach(const struct jd_dynamic *library) {
    jd_x11_count_copies();
    bool has_tables = jd_hotspot_open_tables(library);
    if (!has_tables)
        jd_runtime_unsupported(JD_RUNTIME_HOTSPOT);
    return has_tables;
}

const struct jd_runtime jd_hotspot_runtime = {.detect = detect,
                                              .attach = attach,
                                              .hooks = HOOKS,
                                              .imports = JD_HOTSPOT_IMPORTS,
                                              .walk = walk,
                                              .layout = &jd_hotspot_layout,
                                              .layout_size = sizeof jd_hotspot_layout};
