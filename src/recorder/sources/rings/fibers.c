#include "recorder/sources/rings/fibers.h"

#include <inttypes.h>
#include <judder.h>
#include <stdio.h>

#include "base/memory.h"
#include "model/declared.h"
#include "recorder/sources/rings/reader.h"

enum { MAX_LIVE_FIBERS = 16384, SITE_MASK = (1 << JD_FIBER_SITE_BITS) - 1 };

_Static_assert((int)JD_STATE_WAIT_ADDR + 1 == BUILT_IN_STATES, "the API numbers its states as CRIT does");
_Static_assert((int)JD_ROLE_MAIN == ROLE_MAIN && (int)JD_ROLE_PRESENTER == ROLE_PRESENTER, "and its roles");

static void add_span(void *sink, const struct entry *entry) {
    sink_add_event(sink, &entry->event);
}

static struct span_writer writer_for(struct reader *reader) {
    return (struct span_writer){add_span, reader->sink, reader->fibers.lost_until_ns};
}

/* A null name gives it that of its handle. */
static void announce(struct reader *reader, int64_t time_ns, struct thread_entry entry) {
    char handle[16];
    snprintf(handle, sizeof handle, "%#" PRIx32, entry.tid);
    if (!entry.name)
        entry.name = arena_copy_text(&reader->sink->batch->arena, handle, sizeof handle);
    sink_add_entry(reader->sink, &(struct entry){ENTRY_THREAD, time_ns, .thread = entry});
}

/* A fiber begins with the first record that mentions it. Null for the host, and past the limit. */
static struct declared_thread *fiber_for(struct reader *reader, uint32_t handle, int64_t time_ns) {
    struct fibers *fibers = &reader->fibers;
    struct declared_thread *fiber = map_get_pointer(&fibers->by_handle, handle);
    if (fiber || !handle || fibers->by_handle.count == MAX_LIVE_FIBERS)
        return fiber;
    fiber = allocate(sizeof *fiber);
    *fiber = (struct declared_thread){.process = reader->process->id, .serial = DECLARED_SERIAL | ++fibers->count};
    map_put_pointer(&fibers->by_handle, handle, fiber);
    announce(reader, time_ns, (struct thread_entry){reader->process->id, fiber->serial, .tid = handle});
    return fiber;
}

static void take_name(struct reader *reader, const struct ordered_record *ordered, uint32_t serial) {
    uint64_t packed = ordered->object.object;
    uint32_t site = packed & SITE_MASK;
    announce(reader, ordered->time_ns,
             (struct thread_entry){reader->process->id, serial, ordered->head.word,
                                   site ? process_site_name(reader->process, reader->sink, site) : NULL,
                                   .priority = {PRIORITY_OWN, (int32_t)(packed >> 32)},
                                   .roles = packed >> JD_FIBER_SITE_BITS & (ROLE_MAIN | ROLE_PRESENTER)});
}

static struct declared_state state_of(struct reader *reader, uint32_t id) {
    if (!(id & JD_STATE_OWN))
        return numbered_state(&reader->sink->names, id);
    const char *name = process_site_name(reader->process, reader->sink, id & SITE_MASK);
    if (!(id & JD_STATE_OWN_WAIT))
        return (struct declared_state){name, STATE_CLASS_WORKS};
    char wait[sizeof WAIT_PREFIX + NAME_MAX_BYTES];
    snprintf(wait, sizeof wait, WAIT_PREFIX "%s", name);
    return (struct declared_state){catalog_string(&reader->sink->names, wait), STATE_CLASS_WAITS};
}

static void take_end(struct reader *reader, const struct ordered_record *ordered, struct declared_thread *fiber) {
    sink_add_entry(reader->sink, &(struct entry){ENTRY_THREAD_END, ordered->time_ns,
                                                 .thread = {reader->process->id, .serial = fiber->serial}});
    map_put(&reader->fibers.by_handle, ordered->head.word, 0);
    free(fiber);
}

void fibers_take(struct reader *reader, const struct ordered_record *ordered) {
    enum jd_record_type type = record_type(&ordered->head);
    struct span_writer writer = writer_for(reader);
    uint32_t object = (uint32_t)ordered->object.object;
    struct declared_thread *fiber = fiber_for(reader, ordered->head.word, ordered->time_ns);
    if (!fiber)
        reader->sink->losses[LOSS_THREADS] += type == JD_RECORD_FIBER_NAME;
    else if (type == JD_RECORD_FIBER_NAME)
        take_name(reader, ordered, fiber->serial);
    else if (type == JD_RECORD_FIBER_STATE)
        declared_enter(&writer, fiber, ordered->time_ns, state_of(reader, object), ordered->thread);
    else if (type == JD_RECORD_FIBER_WAKE)
        declared_wake(&writer, fiber, ordered->time_ns, fiber_for(reader, object, ordered->time_ns));
    else
        take_end(reader, ordered, fiber);
}

uint32_t fibers_take_present(struct reader *reader, const struct ordered_record *ordered) {
    struct declared_thread *fiber = fiber_for(reader, ordered->present.fiber, ordered->time_ns);
    if (!fiber)
        return ordered->thread;
    struct span_writer writer = writer_for(reader);
    declared_flush(&writer, fiber, ordered->time_ns);
    return fiber->serial;
}

void fibers_free(struct fibers *fibers) {
    MAP_EACH (entry, fibers->by_handle)
        free(map_entry_pointer(entry));
    map_free(&fibers->by_handle);
}
