/* The evidence for a wake is, from best to worst: a release of the object that the thread waited on, the end of the
 * child that it waited for, the kernel's record of the waker, a lock's recorded holder, and inference from what the
 * other threads did. */
#include "analysis/graph/wakes.h"

#include "analysis/graph/address_space.h"
#include "analysis/graph/busy_waits.h"
#include "analysis/graph/candidates.h"
#include "analysis/graph/delegated_pauses.h"
#include "analysis/graph/direct3d.h"
#include "analysis/graph/inference.h"
#include "analysis/graph/windows_waits.h"
#include "base/units.h"

/* More work than this between two rounds of a wait means that they are separate waits. */
static const int64_t WORK_BETWEEN_ROUNDS_NS = 2 * MILLISECOND;
/* If wineserver takes longer than this to pass a signal on, that time is its own. */
static const int64_t SLOW_RELAY_NS = 500 * MICROSECOND;

struct linker {
    interval_array *linked;
    struct thread_states *states;
    struct releases *releases;
    uint64_t thread;
    bool was_woken; /* by a thread of its own process, so far */
};

static const struct event *release_of(const struct linker *linker, uint64_t sync_object, int64_t from_ns,
                                      int64_t until_ns) {
    return last_release(linker->releases, linker->states, sync_object, linker->thread, from_ns, until_ns);
}

/* Another process has other work than to serve this one, so its past is not followed either. */
static void wake_by(const struct linker *linker, struct state_interval *wait, const struct event *release) {
    bool is_other_process = release->process != process_of(linker->thread);
    wait->wake = (struct wake){event_thread(release), release->end_ns,
                               .only_during_wait = wait_is_on_lock(wait->wait) || is_other_process};
}

/* ---- Waits that were seen only in /proc ---- */

static void link_sampled_wait(const struct linker *linker, struct state_interval *wait) {
    uint32_t holder = (uint32_t)wait->event->lock_holder;
    const struct event *release = release_of(linker, wait->sync_object, wait->start_ns, wait->end_ns);
    if (!holder && !release) {
        wait->wake = infer_wake(linker->states, linker->thread, wait);
        return;
    }
    uint64_t waker = holder ? thread_key(process_of(linker->thread), holder) : event_thread(release);
    bool was_seen = release && event_thread(release) == waker;
    wait->wake = (struct wake){waker, was_seen ? release->end_ns : wait->end_ns, !was_seen, .only_during_wait = true};
}

/* ---- Wrapped waits ---- */

static void absorb_from(interval_array *linked, size_t index, struct state_interval *wait) {
    wait->start_ns = linked->items[index].start_ns;
    wait->wait_start_ns = linked->items[index].wait_start_ns;
    linked->count = index;
}

/* wineserver ends all of a thread's waits through one pipe, so only their handles tell them apart. */
static bool is_on_same_object(const struct state_interval *earlier, const struct state_interval *wait) {
    return earlier->sync_object == wait->sync_object &&
           (earlier->wait != JD_WAIT_WINDOWS_OBJECT || !is_in_wrapped_wait(earlier) ||
            earlier->event->hint_object == wait->event->hint_object);
}

/* Timed waits on the same object that came just before this one, and the moments between them, are part of it. */
static void absorb_timeouts(interval_array *linked, struct state_interval *wait) {
    for (size_t index = linked->count; index--;) {
        const struct state_interval *earlier = &linked->items[index];
        bool same_object = is_on_same_object(earlier, wait);
        if (same_object && earlier->kind == KIND_TIMEOUT)
            absorb_from(linked, index, wait);
        else if (same_object ? earlier->wake.thread : wait->start_ns - earlier->start_ns > MILLISECOND)
            return;
    }
}

/* A wait for an interpreter's lock never gives up. So a round of it that timed out belongs to the next, however long
 * the thread lacked a CPU in between. Work in between means that a round's record was lost. */
static void absorb_rounds(interval_array *linked, struct state_interval *wait) {
    int64_t work_ns = 0;
    for (size_t index = linked->count; index-- && work_ns < WORK_BETWEEN_ROUNDS_NS;) {
        const struct state_interval *earlier = &linked->items[index];
        if (!is_in_wrapped_wait(earlier)) {
            work_ns += earlier->kind == KIND_CPU ? earlier->end_ns - earlier->start_ns : 0;
            continue;
        }
        if (earlier->sync_object != wait->sync_object || !(earlier->event->flags & JD_WAIT_TIMED_OUT))
            return;
        absorb_from(linked, index, wait);
        work_ns = 0;
    }
}

/* A condition's wait ends with taking its mutex again, which another thread than the signaller may be holding. */
static void add_relock(const struct linker *linker) {
    struct state_interval *wait = &ARRAY_LAST(*linker->linked);
    const struct event *unlock = release_of(linker, wait->event->relocked_mutex, wait->wake.time_ns, wait->end_ns);
    if (!unlock || wait->wake.time_ns <= wait->start_ns)
        return;
    if (event_thread(unlock) == wait->wake.thread) {
        wait->wake.time_ns = unlock->end_ns;
        return;
    }
    struct state_interval relock = *wait;
    relock.start_ns = relock.wait_start_ns = wait->end_ns = wait->wake.time_ns;
    relock.wait = JD_WAIT_MUTEX;
    wake_by(linker, &relock, unlock);
    ARRAY_PUSH(*linker->linked, relock);
}

/* The pieces of one call, cut apart by usage readings or /proc samples, are one wait again. It counts as what its
 * longest piece was: the last may be a moment without a CPU. */
static void join_pieces(interval_array *linked, struct state_interval *wait) {
    struct state_interval longest = *wait;
    int64_t start_ns = wait->start_ns;
    while (linked->count && ARRAY_LAST(*linked).event == wait->event) {
        const struct state_interval *piece = &linked->items[--linked->count];
        start_ns = piece->start_ns;
        if (piece->end_ns - piece->start_ns > longest.end_ns - longest.start_ns)
            longest = *piece;
    }
    longest.start_ns = start_ns;
    longest.end_ns = wait->end_ns;
    *wait = longest;
}

/* ---- Waits under Wine ---- */

/* The time that no thread of the process can answer for counts as I/O, as a wait on a pipe does. */
static void count_as_io(struct state_interval *wait, const char *text) {
    wait->kind = wait->driver_call ? wait->kind : KIND_IO;
    wait->activity = ACTIVITY_BLOCKED;
    wait->text = text;
}

/* A thread that never blocked lost its CPU, perhaps to the server. After the reply it only lacks a CPU. */
static void link_wineserver_wait(const struct linker *linker, struct state_interval wait, const struct event *reply) {
    join_pieces(linker->linked, &wait);
    struct state_interval rest = wait;
    if (wait.kind == KIND_PREEMPTED)
        wait.end_ns = clamp_ns(reply->end_ns, wait.start_ns, wait.end_ns);
    rest.start_ns = wait.end_ns;
    count_as_io(&wait, "wineserver");
    wake_by(linker, &wait, reply);
    if (wait.start_ns < wait.end_ns)
        ARRAY_PUSH(*linker->linked, wait);
    if (rest.start_ns < rest.end_ns)
        ARRAY_PUSH(*linker->linked, rest);
}

static void link_windows_wait(const struct linker *linker, struct state_interval wait, struct windows_signal signal) {
    join_pieces(linker->linked, &wait);
    if (signal.is_from_device) {
        count_as_io(&wait, "a timer or a device");
        wait.self_timed = !linker->was_woken;
        ARRAY_PUSH(*linker->linked, wait);
        return;
    }
    /* With no record of the request, the server is all that is known. */
    int64_t signalled_ns = signal.release ? max_ns(signal.release->end_ns, wait.start_ns) : wait.start_ns;
    bool is_slow = signal.relay && (!signal.release || signal.relay->end_ns - signalled_ns > SLOW_RELAY_NS);
    struct state_interval relay = wait;
    wait.end_ns = is_slow ? min_ns(signalled_ns, wait.end_ns) : wait.end_ns;
    if (wait.start_ns < wait.end_ns && signal.release) {
        wake_by(linker, &wait, signal.release);
        wait.wake.time_ns = signalled_ns;
        wait.wake.inferred = signal.inferred;
        wait.wake.only_during_wait |= signal.unlocks;
        if (signal.release->process != process_of(linker->thread))
            count_as_io(&wait, NULL);
        absorb_timeouts(linker->linked, &wait);
        ARRAY_PUSH(*linker->linked, wait);
    }
    if (wait.end_ns < relay.end_ns) {
        relay.start_ns = relay.wait_start_ns = wait.end_ns;
        relay.wait = JD_WAIT_WINESERVER;
        count_as_io(&relay, "wineserver");
        wake_by(linker, &relay, signal.relay);
        ARRAY_PUSH(*linker->linked, relay);
    }
}

/* Returns false, and adds nothing, if the wait is not one of these or nothing is known to have ended it. */
static bool link_under_wine(const struct linker *linker, const struct state_interval *wait) {
    const struct event *call = wait->event;
    if ((wait->wait != JD_WAIT_WINESERVER && wait->wait != JD_WAIT_WINDOWS_OBJECT) || call->flags & JD_WAIT_TIMED_OUT)
        return false;
    const struct event *release = release_of(linker, wait->sync_object, call->start_ns, call->end_ns);
    if (wait->wait == JD_WAIT_WINESERVER) {
        if (release)
            link_wineserver_wait(linker, *wait, release);
        return release;
    }
    struct windows_signal signal = trace_windows_signal(linker->releases, linker->states, call, release);
    if (signal.release || signal.relay)
        link_windows_wait(linker, *wait, signal);
    return signal.release || signal.relay;
}

/* ---- Other wrapped waits ---- */

static void link_wrapped_wait(const struct linker *linker, struct state_interval wait) {
    const struct event *call = wait.event;
    const struct event *release =
        call->flags & JD_WAIT_TIMED_OUT ? NULL : release_of(linker, wait.sync_object, call->start_ns, call->end_ns);
    if (release || wait.wait == JD_WAIT_INTERPRETER)
        join_pieces(linker->linked, &wait);
    if (release)
        wake_by(linker, &wait, release);
    if (wait.wait == JD_WAIT_INTERPRETER)
        absorb_rounds(linker->linked, &wait);
    else if (release && wait_is_on_thread(wait.wait))
        absorb_timeouts(linker->linked, &wait);
    ARRAY_PUSH(*linker->linked, wait);
    if (release && call->flags & JD_WAIT_RELOCKED)
        add_relock(linker);
}

/* ---- Waits for a child ---- */

struct child_program {
    uint64_t main_thread;
    int64_t end_ns; /* its last usage reading */
};

static int by_end(const void *a, const void *b) {
    return COMPARE(((const struct child_program *)a)->end_ns, ((const struct child_program *)b)->end_ns);
}

/* A child that calls exec is recorded as one process for each program that it runs. The wait is cut into a piece for
 * each, which leads to that program's main thread. */
static void link_child_wait(const struct linker *linker, struct state_interval wait) {
    ARRAY(struct child_program) programs = {0};
    MAP_EACH (entry, linker->states->timelines->by_process) {
        const struct timeline *child = map_entry_pointer(entry);
        const struct thread_events *main = child->pid == wait.event->child_pid ? timeline_main_thread(child) : NULL;
        size_t readings = main ? first_ending_after(&main->by_type[EVENT_USAGE], wait.end_ns) : 0;
        if (readings)
            ARRAY_PUSH(programs, (struct child_program){thread_key(child->id, main->serial),
                                                        main->by_type[EVENT_USAGE].items[readings - 1].end_ns});
    }
    ARRAY_SORT(programs, by_end);
    ARRAY_EACH (program, programs) {
        if (program->end_ns <= wait.start_ns)
            continue;
        struct state_interval piece = wait;
        piece.wait_start_ns = piece.start_ns;
        piece.end_ns = wait.start_ns = program->end_ns;
        piece.wake = (struct wake){program->main_thread, piece.end_ns, .only_during_wait = true};
        ARRAY_PUSH(*linker->linked, piece);
    }
    if (wait.start_ns < wait.end_ns)
        ARRAY_PUSH(*linker->linked, wait);
    ARRAY_FREE(programs);
}

/* ---- Any wait ---- */

/* The kernel's word on who ended a block holds where no release was seen. A signal may wake a sleeper, but that is not
 * what the sleeper waited for. */
static void take_kernels_waker(const struct linker *linker, struct state_interval *wait) {
    const struct event *off_cpu = wait->off_cpu;
    uint32_t waker = off_cpu ? (uint32_t)off_cpu->waker : 0;
    bool could_be_released = wait->kind == KIND_UNKNOWN || wait->kind == KIND_IO || wait->kind == KIND_PRESENT;
    bool was_seen = wait->wake.thread && !wait->wake.inferred;
    if (waker && waker != serial_of(linker->thread) && could_be_released && !was_seen)
        wait->wake = (struct wake){thread_key(off_cpu->process, waker), min_ns(off_cpu->end_ns, wait->end_ns),
                                   .only_during_wait = true};
}

/* A lock may be given up in a way that no wrapper sees. An interpreter's is, if that happens between two rounds of the
 * wait, and the last round has then timed out. */
static void infer_unseen_unlocks(const struct linker *linker) {
    ARRAY_EACH (wait, *linker->linked)
        if (is_in_wrapped_wait(wait) && wait_is_on_lock(wait->wait) && !wait->wake.thread &&
            wait->end_ns <= linker->states->end_ns && (wait->kind == KIND_UNKNOWN || wait->wait == JD_WAIT_INTERPRETER))
            wait->wake = infer_wake(linker->states, linker->thread, wait);
}

void find_wakes(interval_array *linked, struct thread_states *states, struct releases *releases, uint64_t thread) {
    struct linker linker = {linked, states, releases, thread, false};
    interval_array unlinked = {0};
    find_busy_waits(&unlinked, states, thread);
    ARRAY_EACH (state, unlinked) {
        struct state_interval interval = *state;
        interval.self_timed = !linker.was_woken && !kind_is_active(interval.kind) && !interval_is_busy(&interval) &&
                              interval.kind != KIND_UNKNOWN && interval.wait != JD_WAIT_INTERPRETER;
        if (!is_in_wrapped_wait(&interval)) {
            if (interval.wait == JD_WAIT_ADDRESS_SPACE)
                interval.wake = address_space_wake(states, thread, &interval);
            else if (interval.event && wait_is_on_thread(interval.wait))
                link_sampled_wait(&linker, &interval);
            ARRAY_PUSH(*linked, interval);
        } else if (interval.kind == KIND_CHILD && interval.event->flags & JD_WAIT_FOR_PID) {
            link_child_wait(&linker, interval);
        } else if (!link_under_wine(&linker, &interval)) {
            link_wrapped_wait(&linker, interval);
        }
        struct state_interval *added = &ARRAY_LAST(*linked);
        take_kernels_waker(&linker, added);
        if (process_of(added->wake.thread) == process_of(thread) && added->wake.thread) {
            added->self_timed = false;
            linker.was_woken = true;
        }
    }
    ARRAY_FREE(unlinked);
    infer_unseen_unlocks(&linker);
    link_render_spins(linked, states, thread);
    link_delegated_pauses(linked, states->timelines, thread);
}
