/* Goal: every stop of the world, with the thread that set it off.
 *
 * Method: one thread, the VM thread, runs all safepoints. It sleeps on a condition until another thread hands it an
 * operation, so the thread that signals that condition is the requester. The VM counts a safepoint as it begins, and
 * adds up its time as it ends. The VM thread's next wait or signal, which comes at once, reads those counters.
 *
 *     requester  ===s..................==     s signals   . waits
 *     VM thread  ....=[count]====[time]s.
 *
 * JVMTI was rejected. It tells of collections alone and never of the requester, and it slows virtual threads. */
#include "runtimes/hotspot/inprocess/safepoints.h"

#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/sites.h"
#include "inprocess/writer/stacks.h"
#include "runtimes/hotspot/inprocess/tables.h"

enum { COLLECTORS = 3 };

static struct {
    const int64_t *begun, *total_ns, *stopping_ns, *collections[COLLECTORS]; /* all null with -XX:-UsePerfData */
    const uint32_t *heap_collections;
    bool are_found; /* stored last */
} counters;

struct reading {
    int64_t begun, total_ns, stopping_ns;
    int64_t young, other; /* collections */
};

/* Only the VM thread uses this. */
static struct {
    struct reading at_rest; /* when the last safepoint ended */
    uint64_t woken_ticks;
    bool is_open;
    bool is_polling;
} state;

/* The condition that the VM thread sleeps on between operations, or 0; and the first thread that signalled it. */
static uintptr_t idle_condition;
static uint32_t requester;

static int64_t value_of(const int64_t *counter) {
    return counter ? *(const volatile int64_t *)counter : 0;
}

static struct reading read_counters(void) {
    if (!counters.total_ns)
        return (struct reading){.young = LOAD(*counters.heap_collections)};
    return (struct reading){value_of(counters.begun), value_of(counters.total_ns), value_of(counters.stopping_ns),
                            value_of(counters.collections[0]),
                            value_of(counters.collections[1]) + value_of(counters.collections[2])};
}

void jd_hotspot_watch_safepoints(void) {
    static const char *const COLLECTIONS[COLLECTORS] = {
        "sun.gc.collector.0.invocations", "sun.gc.collector.1.invocations", "sun.gc.collector.2.invocations"};
    counters.begun = jd_hotspot_counter("sun.rt.safepoints");
    counters.total_ns = counters.begun ? jd_hotspot_counter("sun.rt.safepointTime") : NULL;
    counters.stopping_ns = jd_hotspot_counter("sun.rt.safepointSyncTime");
    for (size_t index = 0; index < COLLECTORS; index++)
        counters.collections[index] = jd_hotspot_counter(COLLECTIONS[index]);
    const void *const *heap = jd_hotspot_member(NULL, "Universe::_collectedHeap");
    counters.heap_collections = heap ? jd_hotspot_member(*heap, "CollectedHeap::_total_collections") : NULL;
    if (!counters.total_ns && !counters.heap_collections)
        return;
    state.at_rest = read_counters();
    state.woken_ticks = jd_ticks();
    RELEASE(counters.are_found, true);
}

/* The first thread to have that name is the VM's own. */
static bool is_vm_thread(void) {
    static uint32_t serial;
    const struct jd_thread *self = jd_self();
    if (self && !LOAD(serial) && jd_same_text(self->slot->name, "VM Thread"))
        STORE(serial, self->serial);
    return self && self->serial == LOAD(serial);
}

static bool has_collected(const struct reading *now) {
    return now->young != state.at_rest.young || now->other != state.at_rest.other;
}

static void open_pause(const struct reading *now, uint64_t ticks) {
    if (!state.is_open)
        jd_runtime_pause_begin(jd_site_id(has_collected(now) ? "gc" : "safepoint", "", 0), ticks);
    state.is_open = true;
}

/* The VM thread may have done other work since it woke, so its counters bound the start. Only some versions count the
 * time that it took to stop the threads as part of the total. */
static void close_pause(const struct reading *now) {
    uint64_t ticks = jd_ticks();
    int64_t most_ns = now->total_ns - state.at_rest.total_ns + now->stopping_ns - state.at_rest.stopping_ns;
    uint64_t most_ticks = (uint64_t)most_ns / 1000 * jd_ticks_per_ms() / 1000;
    open_pause(now, most_ns && most_ticks < ticks - state.woken_ticks ? ticks - most_ticks : state.woken_ticks);
    jd_runtime_collection_end(LOAD(requester), now->other != state.at_rest.other);
    STORE(requester, 0);
    state.at_rest = *now;
    state.woken_ticks = ticks;
    state.is_open = false;
}

/* A collection is opened as soon as it is seen, so that a stall dump can tell of it. With no counters of time, it ends
 * when the VM thread next signals or waits on a condition. */
static void poll(bool is_at_condition) {
    if (!ACQUIRE(counters.are_found) || state.is_polling)
        return;
    state.is_polling = true;
    SIGNAL_FENCE();
    struct reading now = read_counters();
    if (counters.total_ns ? now.total_ns != state.at_rest.total_ns : has_collected(&now) && is_at_condition)
        close_pause(&now);
    else if (has_collected(&now) && (!counters.total_ns || now.begun != state.at_rest.begun))
        open_pause(&now, state.woken_ticks);
    SIGNAL_FENCE();
    state.is_polling = false;
}

void jd_hotspot_poll_safepoints(void) {
    if (is_vm_thread())
        poll(false);
}

static uintptr_t wait_on_condition(const struct jd_call *call) {
    if (!is_vm_thread())
        return jd_call_real(call);
    poll(true);
    if (ACQUIRE(counters.are_found) && value_of(counters.begun) != state.at_rest.begun)
        return jd_call_real(call);
    STORE(requester, 0);
    RELEASE(idle_condition, call->arguments[0]);
    uintptr_t result = jd_call_real(call);
    STORE(idle_condition, 0);
    if (ACQUIRE(counters.are_found))
        state.woken_ticks = jd_ticks();
    return result;
}

/* The requester's wait may end after the frame that it held up, too late for that frame to have the wait's stack. */
static uintptr_t signal_condition(const struct jd_call *call) {
    if (is_vm_thread())
        poll(true);
    else if (call->arguments[0] == ACQUIRE(idle_condition) && jd_self() && SWAP_IF(requester, 0, jd_thread.serial))
        jd_copy_own_stack(&jd_thread, JD_WAIT_CONDITION, jd_ticks());
    return jd_call_real(call);
}

/* The VM thread waits like this while the collector's own threads work. */
static uintptr_t wait_on_semaphore(const struct jd_call *call) {
    jd_hotspot_poll_safepoints();
    return jd_call_real(call);
}

const struct jd_hook JD_HOTSPOT_IMPORTS[] = {
    {"pthread_cond_wait", .around = wait_on_condition},  {"pthread_cond_timedwait", .around = wait_on_condition},
    {"pthread_cond_signal", .around = signal_condition}, {"pthread_cond_broadcast", .around = signal_condition},
    {"sem_wait", .around = wait_on_semaphore},           {0},
};
