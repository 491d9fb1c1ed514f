#include "recorder/sources/fibers.h"

#include <inttypes.h>
#include <judder.h>
#include <stdio.h>

#include "base/memory.h"
#include "model/declared.h"

enum { MAX_LIVE_FIBERS = 16384, SITE_MASK = (1 << JD_FIBER_SITE_BITS) - 1 };

_Static_assert((int)JD_STATE_WAIT_ADDR + 1 == BUILT_IN_STATES, "the API numbers its states as CRIT does");
_Static_assert((int)JD_ROLE_MAIN == ROLE_MAIN && (int)JD_ROLE_PRESENTER == ROLE_PRESENTER, "and its roles");

static void add_span(void *bench, const struct entry *entry) {
    bench_add_event(bench, &entry->event, NULL);
}

static struct span_writer writer_for(const struct live_process *process, struct workbench *bench) {
    return (struct span_writer){add_span, bench, process->fibers.lost_until_ns};
}

/* A null name gives it that of its handle. */
static void announce(struct workbench *bench, int64_t time_ns, struct thread_entry entry) {
    char handle[16];
    snprintf(handle, sizeof handle, "%#" PRIx32, entry.tid);
    if (!entry.name)
        entry.name = arena_copy_text(&bench->batch->arena, handle, sizeof handle);
    batch_add(bench->batch, &(struct entry){ENTRY_THREAD, time_ns, .thread = entry}, NULL);
}

/* A fiber begins with the first record that mentions it. Null for the host, and past the limit. */
static struct declared_thread *fiber_for(struct live_process *process, struct workbench *bench, uint32_t handle,
                                         int64_t time_ns) {
    struct fibers *fibers = &process->fibers;
    struct declared_thread *fiber = map_get_pointer(&fibers->by_handle, handle);
    if (fiber || !handle || fibers->by_handle.count == MAX_LIVE_FIBERS)
        return fiber;
    fiber = allocate(sizeof *fiber);
    *fiber = (struct declared_thread){.process = process->id, .serial = DECLARED_SERIAL | ++fibers->count};
    map_put_pointer(&fibers->by_handle, handle, fiber);
    announce(bench, time_ns, (struct thread_entry){process->id, fiber->serial, .tid = handle});
    return fiber;
}

static void take_name(struct live_process *process, struct workbench *bench, const struct mark *mark, uint32_t serial) {
    uint64_t packed = mark->object.object;
    uint32_t site = packed & SITE_MASK;
    announce(bench, mark->time_ns,
             (struct thread_entry){process->id, serial, mark->head.word,
                                   site ? process_site_name(process, bench, site) : NULL,
                                   .priority = {PRIORITY_OWN, (int32_t)(packed >> 32)},
                                   .roles = packed >> JD_FIBER_SITE_BITS & (ROLE_MAIN | ROLE_PRESENTER)});
}

static struct declared_state state_of(struct live_process *process, struct workbench *bench, uint32_t id) {
    if (!(id & JD_STATE_OWN))
        return numbered_state(&bench->names, id);
    const char *name = process_site_name(process, bench, id & SITE_MASK);
    if (!(id & JD_STATE_OWN_WAIT))
        return (struct declared_state){name, STATE_CLASS_WORKS};
    char wait[sizeof WAIT_PREFIX + NAME_MAX_BYTES];
    snprintf(wait, sizeof wait, WAIT_PREFIX "%s", name);
    return (struct declared_state){catalog_string(&bench->names, wait), STATE_CLASS_WAITS};
}

static void take_end(struct live_process *process, struct workbench *bench, const struct mark *mark,
                     struct declared_thread *fiber) {
    batch_add(bench->batch,
              &(struct entry){ENTRY_THREAD_END, mark->time_ns, .thread = {process->id, .serial = fiber->serial}}, NULL);
    map_put(&process->fibers.by_handle, mark->head.word, 0);
    free(fiber);
}

void fibers_take(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    enum jd_record_type type = record_type(&mark->head);
    struct span_writer writer = writer_for(process, bench);
    uint32_t object = (uint32_t)mark->object.object;
    struct declared_thread *fiber = fiber_for(process, bench, mark->head.word, mark->time_ns);
    if (!fiber)
        bench->losses[LOSS_THREADS] += type == JD_RECORD_FIBER_NAME;
    else if (type == JD_RECORD_FIBER_NAME)
        take_name(process, bench, mark, fiber->serial);
    else if (type == JD_RECORD_FIBER_STATE)
        declared_enter(&writer, fiber, mark->time_ns, state_of(process, bench, object), mark->thread);
    else if (type == JD_RECORD_FIBER_WAKE)
        declared_wake(&writer, fiber, mark->time_ns, fiber_for(process, bench, object, mark->time_ns));
    else
        take_end(process, bench, mark, fiber);
}

uint32_t fibers_take_present(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    struct declared_thread *fiber = fiber_for(process, bench, mark->present.fiber, mark->time_ns);
    if (!fiber)
        return mark->thread;
    struct span_writer writer = writer_for(process, bench);
    declared_flush(&writer, fiber, mark->time_ns);
    return fiber->serial;
}

void fibers_free(struct fibers *fibers) {
    MAP_EACH (entry, fibers->by_handle)
        free(map_entry_pointer(entry));
    map_free(&fibers->by_handle);
}
