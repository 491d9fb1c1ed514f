#include "recorder/sources/watchdog.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/i386_calls.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/peers.h"
#include "recorder/sources/python_frames.h"
#include "recorder/sources/runtime_frames.h"
#include "recorder/sources/streams.h"
#include "recorder/sources/zones.h"
#include "recorder/symbols/machine.h"

static const int64_t LOOK_EVERY_NS = 2 * MILLISECOND;
static const int64_t SLOWEST_LOOK_NS = 100 * MILLISECOND;
/* A frame that is only just over its time is jitter. */
static const int64_t GRACE_NS = 600 * MICROSECOND;
static const int64_t SHORTEST_DUE_NS = 4 * MILLISECOND;
static const int64_t FIRST_DUE_NS = 20 * MILLISECOND;
/* How long a stream is watched while another of its process carries on. */
static const int64_t SIDE_STREAM_NS = 2 * SECOND;
static const int64_t LONGEST_SIGHTING_NS = 200 * MILLISECOND;

enum { FEWEST_PRESENTS_TO_STALL = 3, MUTEX_WITH_WAITERS = 2, MOST_MUTEX_USERS = JD_MAX_SLOTS };

struct look {
    struct live_process *process;
    struct workbench *bench;
    int64_t time_ns;
};

/* A private copy of what a slot says of its thread. */
struct occupant {
    uint32_t thread, tid;
    uint64_t handle, stack_top, wait_object;
    enum jd_wait wait, in_driver;
};

static struct occupant occupant_of(const struct live_process *process, size_t index) {
    const struct jd_slot *slot = &process->view.memory->slots[index];
    uint32_t wait = SHARED_LOAD(slot->wait_kind);
    uint32_t outer = SHARED_LOAD(slot->outer_kind);
    return (struct occupant){SHARED_LOAD(slot->thread),
                             SHARED_LOAD(slot->tid),
                             slot->handle,
                             slot->stack_top,
                             slot->wait_object,
                             wait < JD_WAITS ? wait : JD_WAIT_NONE,
                             jd_wait_is_in_driver(wait)            ? wait
                             : wait && jd_wait_is_in_driver(outer) ? outer
                                                                   : JD_WAIT_NONE};
}

static bool read_state(const struct look *look, size_t index, const struct occupant *occupant,
                       struct thread_state *state) {
    struct slot_state *slot = look->process->slots.items[index];
    if (!occupant->thread || !occupant->tid)
        return false;
    if (slot->watched_thread != occupant->thread || slot->watch_fd < 0) {
        if (slot->watch_fd >= 0)
            close(slot->watch_fd);
        slot->watch_fd = proc_open_thread(look->process->pid, occupant->tid);
        slot->watched_thread = occupant->thread;
    }
    if (slot->watch_fd < 0 || !proc_thread_state(slot->watch_fd, state))
        return false;
    if (look->process->code.narrow_machine == EM_386)
        i386_translate_call(look->process->pid, state);
    return true;
}

static const struct raw_stack *stack_of_blocked(const struct look *look, size_t index, const struct occupant *occupant,
                                                const struct thread_state *state) {
    uint8_t bytes[JD_STACK_MAX_BYTES];
    uint64_t depth = occupant->stack_top - state->sp;
    struct stack_copy copy = {.pc = state->pc, .known = 1u << REGISTER_SP, .address = state->sp, .bytes = bytes};
    copy.registers[REGISTER_SP] = state->sp;
    copy.size = proc_read_memory(look->process->pid, state->sp, bytes,
                                 depth && depth < sizeof bytes ? (size_t)depth : sizeof bytes);
    return stack_from_outside(look->process, look->bench, index, &copy, look->time_ns);
}

/* glibc's locks hold their owner: a mutex and a write-locked rwlock its id, a stream's lock its pthread_t. A joined
 * thread is its own object. */
static uint32_t holder_of(const struct look *look, uint32_t waiter, enum jd_wait wait, uint64_t object) {
    uint32_t words[8] = {0};
    bool has_handle_as_object = wait == JD_WAIT_JOIN || wait == JD_WAIT_INTERPRETER;
    object = wait == JD_WAIT_INTERPRETER ? python_lock_holder(look->process) : object;
    if (!has_handle_as_object && ((wait != JD_WAIT_MUTEX && wait != JD_WAIT_RWLOCK && wait != JD_WAIT_FUTEX) ||
                                  proc_read_memory(look->process->pid, object, words, sizeof words) < 16))
        return 0;
    bool narrow = look->process->code.narrow_machine;
    uint64_t handle = has_handle_as_object ? object : words[2] | (narrow ? 0 : (uint64_t)words[3] << 32);
    /* A bare futex may be anything, and in a container any small number is some thread's id. */
    bool is_held_mutex =
        wait == JD_WAIT_FUTEX ? words[0] == MUTEX_WITH_WAITERS && words[narrow ? 4 : 3] <= MOST_MUTEX_USERS : words[0];
    uint32_t tid = wait == JD_WAIT_RWLOCK ? words[narrow ? 7 : 6] : is_held_mutex ? words[2] : 0;
    for (size_t index = 0; index < look->process->slots.count; index++) {
        struct occupant other = occupant_of(look->process, index);
        bool has_handle = handle && other.handle == handle &&
                          (other.thread != waiter || (wait != JD_WAIT_FUTEX && wait != JD_WAIT_INTERPRETER));
        if (other.thread && ((tid && other.tid == tid) || has_handle))
            return other.thread;
    }
    return 0;
}

/* `text` must have room for 256 bytes. */
static struct event describe(const struct look *look, const struct occupant *occupant, const struct thread_state *state,
                             char *text) {
    struct event event = {look->time_ns, look->time_ns, look->process->id, occupant->thread, .type = EVENT_PROC_SAMPLE};
    text[0] = '\0';
    if (state->runnable) {
        event.flags = THREAD_RUNNABLE;
        return event;
    }
    event.flags = state->in_call ? 0 : THREAD_FAULTING;
    event.wait = (uint8_t)proc_describe_call(look->process->pid, state, text, 256);
    event.sync_object = event.wait == JD_WAIT_FUTEX ? state->arguments[0] : 0;
    tidy_descriptor_name(text, 256);
    if (event.wait == JD_WAIT_CHILD)
        name_process(look->bench, (uint32_t)state->arguments[0], text, 256);
    if (occupant->wait && !jd_wait_is_in_driver(occupant->wait)) {
        event.wait = (uint8_t)occupant->wait;
        event.sync_object = occupant->wait_object;
    }
    event.lock_holder = holder_of(look, occupant->thread, event.wait, event.sync_object);
    return event;
}

static void hand_on(struct workbench *bench, struct sighting *sighting) {
    if (!sighting->event.thread)
        return;
    sighting->event.text =
        sighting->text[0] ? arena_copy_text(&bench->batch->arena, sighting->text, sizeof sighting->text) : NULL;
    bench_add_event(bench, &sighting->event, sighting->event.flags & THREAD_RUNNABLE ? NULL : sighting->stack);
    sighting->event.thread = 0;
}

/* A thread that is blocked in a wrapped call will tell of that itself. */
static void look_at_thread(const struct look *look, size_t index) {
    struct sighting *sighting = &look->process->slots.items[index]->sighting;
    struct occupant occupant = occupant_of(look->process, index);
    struct thread_state state;
    bool is_news = read_state(look, index, &occupant, &state);
    occupant.wait = occupant.wait ? occupant.wait : occupant_of(look->process, index).wait;
    if (!is_news || (!state.runnable && occupant.wait && !jd_wait_is_in_driver(occupant.wait))) {
        hand_on(look->bench, sighting);
        return;
    }
    if (sighting->event.thread == occupant.thread && sighting->pc == state.pc && sighting->sp == state.sp &&
        sighting->argument == state.arguments[0]) {
        sighting->event.end_ns = look->time_ns;
        if (look->time_ns - sighting->event.start_ns > LONGEST_SIGHTING_NS) {
            hand_on(look->bench, sighting);
            sighting->event.thread = occupant.thread;
            sighting->event.start_ns = look->time_ns;
        }
        return;
    }
    hand_on(look->bench, sighting);
    sighting->event = describe(look, &occupant, &state, sighting->text);
    sighting->pc = state.pc;
    sighting->sp = state.sp;
    sighting->argument = state.arguments[0];
    if (state.runnable)
        return;
    const struct raw_stack *stack = stack_of_blocked(look, index, &occupant, &state);
    sighting->stack =
        memcpy(reallocate(sighting->stack, 1, raw_stack_size(stack->depth)), stack, raw_stack_size(stack->depth));
    /* If the thread moved on meanwhile, the copy is of some other stack. */
    struct thread_state after;
    if (!read_state(look, index, &occupant, &after) || after.pc != state.pc || after.sp != state.sp)
        sighting->event.thread = 0;
}

static void end_stop(struct live_process *process, struct workbench *bench, int64_t time_ns) {
    if (process->stopped_since_ns)
        bench_add_event(bench, &(struct event){process->stopped_since_ns, time_ns, process->id, .type = EVENT_STOP},
                        NULL);
    process->stopped_since_ns = 0;
}

static void look_at_process(const struct look *look) {
    struct live_process *process = look->process;
    process->looking = true;
    if (proc_is_stopped(process->pid)) {
        process->stopped_since_ns = process->stopped_since_ns ? process->stopped_since_ns : look->time_ns;
    } else {
        end_stop(process, look->bench, look->time_ns);
        for (size_t index = 0; index < process->slots.count; index++)
            look_at_thread(look, index);
    }
}

void watchdog_rest(struct live_process *process, struct workbench *bench, int64_t now_ns) {
    if (!process->looking)
        return;
    process->looking = false;
    zones_add_open(process, bench, now_ns);
    end_stop(process, bench, now_ns);
    ARRAY_EACH (slot, process->slots)
        hand_on(bench, &(*slot)->sighting);
}

static const char *pause_since(const struct live_process *process, int64_t time_ns) {
    ARRAY_EACH (slot, process->slots)
        if ((*slot)->pause_depth || (*slot)->pause.end_ns > time_ns)
            return (*slot)->pause.text;
    return NULL;
}

static bool has_pending_handover(const struct live_process *process) {
    ARRAY_EACH (op, process->ops)
        if (!strcmp(op->name, "handover"))
            return true;
    return false;
}

/* A thread that waits for an interpreter's lock wakes often, only to ask for it again. */
static void see_through_retry(const struct look *look, const struct occupant *occupant, struct event *event) {
    event->lock_holder = holder_of(look, occupant->thread, occupant->wait, occupant->wait_object);
    if (event->lock_holder) {
        event->flags = 0;
        event->wait = (uint8_t)occupant->wait;
        event->sync_object = occupant->wait_object;
    }
}

static void dump_stall(const struct look *look, const struct live_stream *stream, int64_t late_ns) {
    struct batch *batch = look->bench->batch;
    for (size_t index = 0; look->process->watchable && index < look->process->slots.count; index++) {
        const struct slot_state *slot = look->process->slots.items[index];
        struct occupant occupant = occupant_of(look->process, index);
        struct thread_state state;
        char text[256];
        if (!read_state(look, index, &occupant, &state))
            continue;
        struct entry entry = {ENTRY_STALL_THREAD, look->time_ns, .event = describe(look, &occupant, &state, text)};
        if (occupant.in_driver && !state.runnable && !entry.event.lock_holder)
            entry.event.wait = (uint8_t)occupant.in_driver;
        if (state.runnable && occupant.wait == JD_WAIT_INTERPRETER)
            see_through_retry(look, &occupant, &entry.event);
        entry.event.text = text[0] ? arena_copy_text(&batch->arena, text, sizeof text) : NULL;
        const struct raw_stack *stack = !state.runnable ? stack_of_blocked(look, index, &occupant, &state)
                                        : slot->last_sample_thread == occupant.thread ? slot->last_sample
                                                                                      : NULL;
        batch_add(batch, &entry, batch_copy_stack(batch, stack));
    }
    batch_add(batch,
              &(struct entry){ENTRY_STALL, look->time_ns,
                              .stall = {stream->id, stream->presenter, stream->last_time_ns, late_ns,
                                        pause_since(look->process, stream->last_ns),
                                        has_pending_handover(look->process), look->process->stopped_since_ns != 0}},
              NULL);
    batch->urgent = true;
}

static int64_t due_ns(const struct live_stream *stream) {
    int64_t expected_ns = stream->period_ns ? stream->period_ns * stream->hold + GRACE_NS : FIRST_DUE_NS;
    return stream->awake_ns + max_ns(expected_ns, SHORTEST_DUE_NS);
}

static int64_t stall_due_ns(const struct live_stream *stream, const struct workbench *bench) {
    if (!bench->options.stall_ns || stream->dumped || stream->presents < FEWEST_PRESENTS_TO_STALL || bench->shedding)
        return TIME_MAX;
    return stream->awake_ns +
           max_ns(bench->options.stall_ns, min_ns(stream->period_ns * stream->hold, TIME_MAX / 4) * 2);
}

/* A program that draws on demand owes no frame while it waits for input. */
static void excuse_if_idle(const struct look *look, struct live_stream *stream) {
    bool idle = false;
    for (size_t index = 0; index < look->process->slots.count; index++) {
        const struct jd_slot *slot = &look->process->view.memory->slots[index];
        idle |= SHARED_LOAD(slot->thread) == stream->presenter && SHARED_LOAD(slot->idle);
    }
    if (idle)
        stream->awake_ns = look->time_ns;
    if (idle != stream->seen_idle)
        stream_tell_motion(look->bench, stream, !idle, look->time_ns);
    stream->seen_idle = idle;
}

int64_t watchdog_check(struct live_process *process, struct workbench *bench, int64_t now_ns, int64_t late_ns) {
    struct look look = {process, bench, now_ns};
    int64_t latest_present_ns = 0;
    ARRAY_EACH (stream, process->streams)
        latest_present_ns = max_ns(latest_present_ns, stream->last_ns);
    int64_t next_ns = TIME_MAX;
    int64_t overdue_ns = TIME_MAX;
    ARRAY_EACH (stream, process->streams) {
        if (stream->closed_ns || !stream->moving || latest_present_ns - stream->last_ns > SIDE_STREAM_NS)
            continue;
        if (now_ns >= due_ns(stream) && bench->options.on_demand)
            excuse_if_idle(&look, stream);
        if (now_ns >= due_ns(stream))
            overdue_ns = min_ns(overdue_ns, now_ns - due_ns(stream));
        else
            next_ns = min_ns(next_ns, due_ns(stream));
    }

    if (overdue_ns == TIME_MAX || !process->watchable) {
        watchdog_rest(process, bench, now_ns);
    } else {
        if (now_ns >= process->next_look_ns || !process->looking) {
            look_at_process(&look);
            /* Looks grow rarer as a hang lasts, and never take more than a tenth of a core. */
            int64_t pause_ns =
                max_ns(clamp_ns(overdue_ns / 32, LOOK_EVERY_NS, SLOWEST_LOOK_NS), 9 * (monotonic_ns() - now_ns));
            process->next_look_ns = now_ns + min_ns(pause_ns, SLOWEST_LOOK_NS);
        }
        next_ns = min_ns(next_ns, process->next_look_ns);
    }

    ARRAY_EACH (stream, process->streams) {
        if (stream->closed_ns || !stream->moving || latest_present_ns - stream->last_ns > SIDE_STREAM_NS)
            continue;
        /* A window that is silent while another of its process goes on drawing is unused, not hung. */
        if (latest_present_ns - stream->last_ns > bench->options.stall_ns / 2 + stream->period_ns)
            continue;
        if (now_ns >= stall_due_ns(stream, bench)) {
            dump_stall(&look, stream, late_ns);
            stream->dumped = true;
        }
        next_ns = min_ns(next_ns, stall_due_ns(stream, bench));
    }
    return next_ns;
}
