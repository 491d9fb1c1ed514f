#include "inprocess/agent/waits/waits.h"

#include <string.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/writer/sampled_pause.h"
#include "inprocess/writer/stacks.h"

enum { TEXT_BYTES = 256, STACK_EVERY_MS = 2 };

/* How many threads are in a wait on the objects that hash here. A wait that is cancelled stays counted, which only
 * means that some releases are recorded needlessly. */
uint32_t jd_waiters[JD_WAITER_BUCKETS];

uint64_t jd_unrecorded_waits, jd_stackless_waits;
_Static_assert(JD_WAITS <= 64, "each kind of wait needs a bit");

/* Time in each kind of wait since its last stack, in 1/256 ms, so that many small waits get a stack too. */
static THREAD_LOCAL uint16_t unsampled[JD_WAITS];
static THREAD_LOCAL uint8_t quiet_waits_seen; /* it wraps */

uint64_t jd_idle_begin(void) {
    struct jd_thread *self = jd_self();
    if (!self || self->slot->idle || jd_wait_is_in_driver(self->slot->wait_kind))
        return 0;
    STORE(self->slot->idle, true);
    return jd_ticks();
}

void jd_idle_end(uint64_t began_ticks) {
    struct jd_thread *self = began_ticks ? jd_self() : NULL;
    if (!self)
        return;
    uint64_t ticks = jd_ticks();
    self->idle_ns += ticks > began_ticks ? jd_ticks_to_ns(ticks - began_ticks) : 0;
    STORE(self->slot->idle, false);
}

void jd_wait_begin(struct jd_waiting *waiting, enum jd_wait kind, uint64_t object) {
    struct jd_thread *self = jd_unrecorded_waits >> kind & 1 ? NULL : jd_self();
    *waiting = (struct jd_waiting){.self = self, .object = object, .kind = kind, .fd = -1};
    if (!self)
        return;
    waiting->idle_ticks = jd_wait_has(kind, JD_TRAIT_IDLE) ? jd_idle_begin() : 0;
    waiting->outer_was_suspended = jd_wait_is_in_driver(self->slot->wait_kind) && LOAD(self->was_suspended);
    STORE(self->was_suspended, false);
    waiting->start_ticks = jd_ticks();
    jd_sampled_pause_end(self, waiting->start_ticks);
    jd_usage_update(self, waiting->start_ticks);
    /* Only the driver's calls enclose others. Any other kind here was left behind by a longjmp. */
    waiting->outer_kind = jd_wait_is_in_driver(self->slot->wait_kind) ? self->slot->wait_kind : JD_WAIT_NONE;
    self->slot->wait_object = object;
    self->slot->outer_kind = waiting->outer_kind;
    RELEASE(self->slot->wait_kind, kind);
    if (object && !jd_wait_has(kind, JD_TRAIT_UNCOUNTED)) {
        waiting->waiters = jd_waiters_of(object);
        FETCH_ADD(*waiting->waiters, 1);
    }
}

static bool deserves_stack(enum jd_wait kind, uint64_t ticks) {
    uint64_t total = unsampled[kind] + ticks / (jd_ticks_per_ms() / 256 + 1);
    bool enough = total >= STACK_EVERY_MS * 256;
    unsampled[kind] = enough ? 0 : (uint16_t)total;
    return enough;
}

static void write_wait(const struct jd_waiting *waiting, uint32_t flags, uint64_t value, uint64_t ticks, bool named) {
    size_t size = sizeof(struct jd_record_wait);
    named = named && (waiting->text || waiting->fd >= 0);
    struct jd_record_wait *record =
        jd_ring_open(waiting->self, JD_RING_WAITS, JD_RECORD_WAIT, size + (named ? TEXT_BYTES : 0), ticks);
    if (!record)
        return;
    record->head.word = waiting->kind | flags;
    record->start_ticks = waiting->start_ticks;
    record->object = waiting->object;
    record->value = value;
    if (named && waiting->text) {
        record->text[0] = '\0';
        jd_append_text(record->text, TEXT_BYTES, waiting->text);
        size += strlen(record->text) + 1;
    } else if (named) {
        size += jd_descriptor_describe(waiting->fd, record, TEXT_BYTES);
    }
    jd_ring_trim(&record->head, size);
    jd_ring_close(waiting->self, JD_RING_WAITS);
}

/* A wait for the next cycle gets no reading of usage, and seldom a stack. One for a lock, or a long one, is unusual. */
static bool is_quiet(const struct jd_thread *self, enum jd_wait kind, uint64_t ticks) {
    return ticks < self->cycle.quiet_until_ticks && jd_wait_class_of(kind) != JD_ENDED_BY_UNLOCK;
}

/* Other calls may go on to copy data, spin or run a driver's code. So may a collector's signal handler. */
static bool ends_on_waking(enum jd_wait kind, uint32_t flags) {
    return !(flags & JD_WAIT_SUSPENDED) && (kind == JD_WAIT_CONDITION || kind == JD_WAIT_SEMAPHORE ||
                                            kind == JD_WAIT_FUTEX || kind == JD_WAIT_SLEEP || kind == JD_WAIT_POLL);
}

uint64_t jd_wait_end(struct jd_waiting *waiting, uint32_t flags, uint64_t value) {
    if (waiting->waiters)
        FETCH_ADD(*waiting->waiters, -1u);
    struct jd_thread *self = waiting->self;
    if (!self || jd_self() != self)
        return 0;
    uint64_t ticks = jd_ticks();
    uint64_t length = ticks > waiting->start_ticks ? ticks - waiting->start_ticks : 0;
    RELEASE(self->slot->wait_kind, waiting->outer_kind);
    jd_idle_end(waiting->idle_ticks);
    flags |= LOAD(self->was_suspended) ? JD_WAIT_SUSPENDED : 0;
    if (waiting->outer_was_suspended)
        STORE(self->was_suspended, true);
    /* A call of under 8 us did not block, or not for long enough to matter. */
    if (length < jd_ticks_per_ms() / 128 && !jd_wait_has(waiting->kind, JD_TRAIT_REPEATS))
        return ticks;

    enum jd_wait_class ended_by = jd_wait_class_of(waiting->kind);
    if (ended_by == JD_ENDED_BY_THREAD || ended_by == JD_ENDED_BY_TIMER || waiting->kind == JD_WAIT_POLL)
        self->woke_ticks = ticks;
    bool quiet = is_quiet(self, waiting->kind, ticks);
    if (quiet || waiting->start_ticks < self->cycle.quiet_until_ticks)
        self->quiet_waits =
            (struct jd_quiet_waits){self->quiet_waits.ticks + length, ticks, self->quiet_waits.count + 1};
    if (jd_usage_is_due(self, ticks))
        (ends_on_waking(waiting->kind, flags) ? jd_usage_read_on_waking : jd_usage_read)(self, ticks);
    bool with_stack = quiet ? !quiet_waits_seen++ : deserves_stack(waiting->kind, length);
    write_wait(waiting, flags, value, ticks, with_stack);
    if (with_stack && !(jd_stackless_waits >> waiting->kind & 1))
        jd_copy_own_stack(self, waiting->kind, ticks);
    return ticks;
}

void jd_release_for(uint64_t object, uint32_t flags, uint64_t served_object) {
    struct jd_thread *self = jd_self();
    /* A handler that answers its collector from inside a wait tells nothing of what the thread was doing. */
    if (!self || (LOAD(self->was_suspended) && self->slot->wait_kind && !jd_wait_is_in_driver(self->slot->wait_kind)))
        return;
    /* Stamped last, so that little can come between this and the release itself. */
    uint64_t ticks = jd_ticks();
    if (jd_usage_update(self, ticks))
        ticks = jd_ticks();
    size_t size = served_object ? sizeof(struct jd_record_release) : sizeof(struct jd_record_object);
    struct jd_record_release *record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_RELEASE, size, ticks);
    if (!record)
        return;
    record->head.word = flags;
    record->object = object;
    if (served_object)
        record->served_object = served_object;
    jd_ring_close(self, JD_RING_WAITS);
}
