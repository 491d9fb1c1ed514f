#include "inprocess/writer/cycles.h"

#include <sys/mman.h>
#include <unistd.h>

#include "inprocess/writer/ring.h"
#include "inprocess/writer/stack_bounds.h"

/* A reading of usage costs more than all the rest of a cycle, so on-time cycles share one. */
enum { CYCLES_PER_READING = 16 };

static const int64_t LONGEST_PERIOD_NS = 4000000000;

static bool is_open(const struct jd_cycle_state *state, enum jd_source source, uint64_t key) {
    return state->start_ticks && state->source == source && state->key == key;
}

static bool is_enclosed(const struct jd_cycle_state *state, const struct jd_cycle *cycle) {
    if (!state->start_ticks || state->source == JD_SOURCE_TIMER)
        return false;
    return state->source != cycle->source || (state->key != cycle->key && cycle->source != JD_SOURCE_CYCLE);
}

/* A cycle is recorded when it ends, so this is all that the recorder sees of one that hangs. */
static void show_open_cycle(struct jd_thread *self) {
    const struct jd_cycle_state *state = &self->cycle;
    bool is_shown = state->start_ticks && !(state->flags & JD_CYCLE_TENTATIVE);
    if (self->slot)
        STORE(self->slot->open_cycle, is_shown ? jd_cycle_tag(state->source, state->key) : (uint16_t)0);
}

static void open_cycle(struct jd_thread *self, const struct jd_cycle *cycle, int64_t start_ns, uint64_t start_ticks) {
    if (cycle->source != JD_SOURCE_TIMER && !LOAD(jd_process.has_cycles))
        STORE(jd_process.has_cycles, true);
    struct jd_cycle_state *state = &self->cycle;
    state->source = cycle->source;
    state->key = cycle->key;
    state->flags = cycle->flags | (cycle->due_ns ? JD_CYCLE_HAS_DUE_TIME : 0);
    state->period_ns = (uint32_t)(cycle->period_ns < 1                   ? 1
                                  : cycle->period_ns > LONGEST_PERIOD_NS ? LONGEST_PERIOD_NS
                                                                         : cycle->period_ns);
    state->start_ns = start_ns;
    state->due_ns = cycle->due_ns ? cycle->due_ns : state->start_ns;
    state->deadline_ns = cycle->deadline_ns ? cycle->deadline_ns : state->due_ns + state->period_ns;
    state->quiet_until_ticks = 0;
    state->start_ticks = start_ticks;
}

bool jd_cycle_begin(const struct jd_cycle *cycle) {
    struct jd_thread *self = jd_self();
    if (!self || is_enclosed(&self->cycle, cycle))
        return false;
    int64_t start_ns = (int64_t)jd_monotonic_ns();
    open_cycle(self, cycle, start_ns, jd_ticks());
    show_open_cycle(self);
    return true;
}

static void write_cycle(struct jd_thread *self, uint64_t ticks) {
    const struct jd_cycle_state *state = &self->cycle;
    struct jd_record_cycle *record = jd_ring_open(self, JD_RING_FRAMES, JD_RECORD_CYCLE, sizeof *record, ticks);
    if (!record)
        return;
    record->head.word = state->flags;
    record->key = state->key;
    record->start_ticks = state->start_ticks;
    record->wake_ns = state->start_ns - state->due_ns;
    record->allowed_ns = state->deadline_ns - state->start_ns;
    record->period_ns = state->period_ns;
    record->source = state->source;
    jd_ring_close(self, JD_RING_FRAMES);
}

/* A sample or a wrapped call uses more of the stack than the program does. */
static void reserve_stack(void) {
    enum { BYTES = 16 << 10 };
    uintptr_t bottom = ((uintptr_t)__builtin_frame_address(0) - BYTES) & ~((uintptr_t)getpagesize() - 1);
    if (jd_own_stack_depth(bottom))
        SYSTEM_CALL(SYS_madvise, bottom, BYTES, MADV_POPULATE_WRITE);
}

/* A cycle that this makes late is not the program's fault. */
static void reserve_rings(struct jd_thread *self) {
    self->cycle.has_reserved = self->cycle.excuses_lateness = true;
    jd_ring_reserve(self, JD_RING_FRAMES);
    jd_ring_reserve(self, JD_RING_WAITS);
    jd_ring_reserve(self, JD_RING_STACKS);
    reserve_stack();
    self->cycle.reserved_ns = (int64_t)jd_monotonic_ns();
}

static void close_cycle(struct jd_thread *self, uint64_t ticks) {
    struct jd_cycle_state *state = &self->cycle;
    int64_t work_ns = ticks > state->start_ticks ? (int64_t)jd_ticks_to_ns(ticks - state->start_ticks) : 0;
    state->was_late = state->start_ns + work_ns > state->deadline_ns || state->flags & JD_CYCLE_MISSED;
    state->excuses_lateness = state->excuses_lateness && state->due_ns < state->reserved_ns;
    state->flags |= state->excuses_lateness ? JD_CYCLE_RESUMED : 0;
    write_cycle(self, ticks);
    state->start_ticks = 0;
    show_open_cycle(self);
    if (state->flags & JD_CYCLE_UNLIKELY)
        return;
    if (state->was_late || ++state->since_reading >= CYCLES_PER_READING) {
        state->since_reading = 0;
        jd_usage_read(self, jd_ticks());
    }
    if (!state->has_reserved)
        reserve_rings(self);
    if (!self->has_presented)
        state->quiet_until_ticks = ticks + (state->period_ns / 500000 + 1) * jd_ticks_per_ms();
}

void jd_cycle_end(enum jd_source source, uint64_t key, uint32_t flags, int64_t deadline_ns) {
    struct jd_thread *self = is_open(&jd_thread.cycle, source, key) ? jd_self() : NULL;
    if (!self || !self->cycle.start_ticks)
        return;
    self->cycle.flags |= flags;
    self->cycle.deadline_ns = deadline_ns ? deadline_ns : self->cycle.deadline_ns;
    close_cycle(self, jd_ticks());
}

static uint64_t ticks_in(int64_t ns) {
    uint64_t length = ns > 0 ? (uint64_t)ns : 0;
    return length / 1000000 * jd_ticks_per_ms() + length % 1000000 * jd_ticks_per_ms() / 1000000;
}

void jd_cycle_add(const struct jd_cycle *cycle, int64_t start_ns, int64_t end_ns) {
    struct jd_thread *self = jd_self();
    if (!self)
        return;
    int64_t now_ns = (int64_t)jd_monotonic_ns();
    uint64_t end_ticks = jd_ticks() - ticks_in(now_ns - end_ns);
    struct jd_cycle_state open = self->cycle;
    open_cycle(self, cycle, start_ns, end_ticks - ticks_in(end_ns - start_ns));
    self->cycle.flags = cycle->flags;
    close_cycle(self, end_ticks);
    if (!open.start_ticks || open.source == JD_SOURCE_TIMER)
        return;
    open.has_reserved = self->cycle.has_reserved;
    self->cycle = open;
    show_open_cycle(self);
}

void jd_cycle_cancel(enum jd_source source, uint64_t key) {
    if (!is_open(&jd_thread.cycle, source, key))
        return;
    jd_thread.cycle.start_ticks = 0;
    show_open_cycle(&jd_thread);
}

enum jd_source jd_cycle_open_source(void) {
    return jd_thread.cycle.start_ticks ? jd_thread.cycle.source : JD_SOURCES;
}
