#include "analysis/graph/wait_graph.h"

#include "analysis/graph/declared_states.h"
#include "base/memory.h"
#include "base/units.h"

/* A thread may have been woken a little before the frame began, and get its CPU only after. */
static const int64_t EARLY_RELEASE_NS = 50 * MILLISECOND;
/* How closely the end of a wait that was only seen from outside is known. */
static const int64_t SEEN_ERROR_NS = 2 * MILLISECOND;

enum { MAX_THREADS_TO_INFER_FROM = 128 };

struct wait_graph_thread {
    interval_array states; /* with no wakers */
    interval_array linked;
    bool is_linked;
    size_t unvisited; /* how many of `linked` the cursor has not passed */
};

static int by_object_and_time(const void *a, const void *b) {
    const struct event *first = *(const struct event *const *)a;
    const struct event *second = *(const struct event *const *)b;
    return first->sync_object != second->sync_object ? COMPARE(first->sync_object, second->sync_object)
                                                     : COMPARE(first, second);
}

void wait_graph_open(struct wait_graph *wait_graph, const struct timeline *timeline, int64_t start_ns, int64_t end_ns) {
    *wait_graph = (struct wait_graph){timeline, start_ns, .end_ns = end_ns};
    const event_array *releases = &timeline->releases;
    for (size_t index = first_ending_after(releases, start_ns - min_ns(EARLY_RELEASE_NS, end_ns - start_ns));
         index < releases->count && releases->items[index].end_ns <= end_ns; index++)
        ARRAY_PUSH(wait_graph->releases, &releases->items[index]);
    ARRAY_SORT(wait_graph->releases, by_object_and_time);
}

void wait_graph_close(struct wait_graph *wait_graph) {
    MAP_EACH (entry, wait_graph->threads) {
        struct wait_graph_thread *thread = map_entry_pointer(entry);
        ARRAY_FREE(thread->states);
        ARRAY_FREE(thread->linked);
        free(thread);
    }
    map_free(&wait_graph->threads);
    ARRAY_FREE(wait_graph->releases);
}

static struct wait_graph_thread *thread_states(struct wait_graph *wait_graph, uint32_t serial) {
    struct wait_graph_thread *thread = map_get_pointer(&wait_graph->threads, serial);
    if (!thread) {
        thread = allocate(sizeof *thread);
        map_put_pointer(&wait_graph->threads, serial, thread);
        const struct thread_line *line = timeline_thread(wait_graph->timeline, serial);
        if (line)
            find_states(&thread->states, wait_graph->timeline, line, wait_graph->start_ns, wait_graph->end_ns);
    }
    return thread;
}

/* The last release of `object` by another thread between the two times, or null. */
static const struct event *last_release(const struct wait_graph *wait_graph, uint64_t object, uint32_t waiter,
                                        int64_t from_ns, int64_t until_ns) {
    size_t low = 0;
    size_t high = object ? wait_graph->releases.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct event *release = wait_graph->releases.items[middle];
        if (release->sync_object < object || (release->sync_object == object && release->end_ns <= until_ns))
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- && wait_graph->releases.items[low]->sync_object == object &&
           wait_graph->releases.items[low]->end_ns >= from_ns)
        if (wait_graph->releases.items[low]->thread != waiter)
            return wait_graph->releases.items[low];
    return NULL;
}

/* ---- Waits whose wake no wrapper saw ---- */

/* When a thread last stopped being busy before `until_ns`, if it was busy for most of the time since `from_ns`; else 0.
 */
static int64_t busy_until(const struct wait_graph_thread *thread, int64_t from_ns, int64_t until_ns) {
    int64_t busy_ns = 0;
    int64_t last_ns = 0;
    ARRAY_EACH (state, thread->states) {
        int64_t overlap_ns = min_ns(state->end_ns, until_ns) - max_ns(state->start_ns, from_ns);
        if (overlap_ns > 0 && kind_is_active(state->kind)) {
            busy_ns += overlap_ns;
            last_ns = min_ns(state->end_ns, until_ns);
        }
    }
    return busy_ns * 2 > until_ns - from_ns ? last_ns : 0;
}

/* Takes the one thread that worked through the wait and up to its end. If several did, it must be the one that stopped
 * there, as the last worker of a parallel loop does. Anything less clear stays unknown. */
static uint32_t infer_waker(struct wait_graph *wait_graph, uint32_t waiter, const struct state_interval *wait) {
    if (wait_graph->timeline->threads.count > MAX_THREADS_TO_INFER_FROM ||
        wait->end_ns - wait->start_ns < SEEN_ERROR_NS)
        return 0;
    uint32_t busy = 0, busy_count = 0, stopped = 0, stopped_count = 0;
    int64_t from_ns = max_ns(wait->start_ns, wait_graph->start_ns);
    int64_t until_ns = min_ns(wait->end_ns + SEEN_ERROR_NS, wait_graph->end_ns);
    MAP_EACH (entry, wait_graph->timeline->threads) {
        uint32_t serial = (uint32_t)entry->key;
        int64_t last_ns = serial == waiter ? 0 : busy_until(thread_states(wait_graph, serial), from_ns, until_ns);
        if (!last_ns || last_ns < wait->end_ns - SEEN_ERROR_NS)
            continue;
        busy = serial, busy_count++;
        if (last_ns < until_ns)
            stopped = serial, stopped_count++;
    }
    return busy_count == 1 ? busy : stopped_count == 1 ? stopped : 0;
}

static void link_seen_wait(struct wait_graph *wait_graph, uint32_t waiter, struct state_interval *wait) {
    uint32_t holder = (uint32_t)wait->event->lock_holder;
    const struct event *release = last_release(wait_graph, wait->object, waiter, wait->start_ns, wait->end_ns);
    wait->waker = holder ? holder : release ? release->thread : infer_waker(wait_graph, waiter, wait);
    wait->release_ns = release && release->thread == wait->waker ? release->end_ns : wait->end_ns;
    wait->inferred = !release || release->thread != wait->waker;
    wait->is_lock = true; /* nothing is known of the waker from before the wait */
}

/* ---- Wrapped waits ---- */

static void set_waker(struct state_interval *wait, const struct event *release) {
    wait->waker = release->thread;
    wait->release_ns = release->end_ns;
    wait->is_lock = wait_is_on_lock(wait->wait);
}

/* Takes back the timed waits on the same object that came just before this one, and the moments between them. */
static void absorb_timeouts(interval_array *linked, struct state_interval *wait) {
    for (size_t count = linked->count; count--;) {
        const struct state_interval *earlier = &linked->items[count];
        if (earlier->kind == KIND_TIMEOUT && earlier->object == wait->object) {
            wait->start_ns = earlier->start_ns;
            wait->wait_start_ns = earlier->wait_start_ns;
            linked->count = count;
        } else if (earlier->object == wait->object ? earlier->waker
                                                   : wait->start_ns - earlier->start_ns > MILLISECOND) {
            return;
        }
    }
}

/* A wait for an interpreter's lock never gives up. So a round of it that timed out belongs to the next, however long
 * the thread lacked a CPU in between. Work in between means that a round's record was lost. */
static void absorb_rounds(interval_array *linked, struct state_interval *wait) {
    int64_t work_ns = 0;
    for (size_t count = linked->count; count-- && work_ns < SEEN_ERROR_NS;) {
        const struct state_interval *earlier = &linked->items[count];
        if (!earlier->event || earlier->event->type != EVENT_WAIT) {
            work_ns += earlier->kind == KIND_CPU ? earlier->end_ns - earlier->start_ns : 0;
            continue;
        }
        if (earlier->object != wait->object || !(earlier->event->flags & JD_WAIT_TIMED_OUT))
            return;
        wait->start_ns = earlier->start_ns;
        wait->wait_start_ns = earlier->wait_start_ns;
        linked->count = count;
        work_ns = 0;
    }
}

/* A condition's wait ends with taking its mutex again, which another thread than the signaller may be holding. */
static void add_relock(const struct wait_graph *wait_graph, uint32_t waiter, interval_array *linked) {
    struct state_interval *wait = &ARRAY_LAST(*linked);
    const struct event *unlock =
        last_release(wait_graph, wait->event->relocked_mutex, waiter, wait->release_ns, wait->end_ns);
    if (!unlock || wait->release_ns <= wait->start_ns)
        return;
    if (unlock->thread == wait->waker) {
        wait->release_ns = unlock->end_ns;
        return;
    }
    struct state_interval relock = *wait;
    relock.start_ns = relock.wait_start_ns = wait->end_ns = wait->release_ns;
    relock.wait = JD_WAIT_MUTEX;
    set_waker(&relock, unlock);
    ARRAY_PUSH(*linked, relock);
}

static void link_wait(const struct wait_graph *wait_graph, uint32_t waiter, interval_array *linked,
                      struct state_interval wait) {
    const struct event *call = wait.event;
    const struct event *release = call->flags & JD_WAIT_TIMED_OUT
                                      ? NULL
                                      : last_release(wait_graph, wait.object, waiter, call->start_ns, call->end_ns);
    if (release) {
        set_waker(&wait, release);
        /* The pieces of one call, cut apart by readings or looks, are one wait again. */
        while (linked->count && ARRAY_LAST(*linked).event == call)
            wait.start_ns = linked->items[--linked->count].start_ns;
        if (wait.wait == JD_WAIT_INTERPRETER)
            absorb_rounds(linked, &wait);
        else if (wait_is_on_thread(wait.wait))
            absorb_timeouts(linked, &wait);
    }
    ARRAY_PUSH(*linked, wait);
    if (release && call->flags & JD_WAIT_RELOCKED)
        add_relock(wait_graph, waiter, linked);
}

/* The kernel's word on who ended a block holds where no release was seen. A signal may wake a sleeper, but that is not
 * what it waited for. */
static void take_kernels_waker(struct state_interval *wait, uint32_t waiter) {
    const struct event *absence = wait->absence;
    bool could_be_released = wait->kind == KIND_UNKNOWN || wait->kind == KIND_IO || wait->kind == KIND_PRESENT;
    if (!absence || !absence->waker || absence->waker == waiter || !could_be_released ||
        (wait->waker && !wait->inferred))
        return;
    wait->waker = (uint32_t)absence->waker;
    wait->release_ns = min_ns(absence->end_ns, wait->end_ns);
    wait->inferred = false;
    wait->is_lock = true;
}

static void link_thread(struct wait_graph *wait_graph, uint32_t serial, struct wait_graph_thread *thread) {
    bool was_woken = false;
    ARRAY_EACH (state, thread->states) {
        struct state_interval interval = *state;
        interval.self_timed = !was_woken && !kind_is_active(interval.kind) && interval.kind != KIND_UNKNOWN;
        if (interval.event && interval.event->type == EVENT_WAIT) {
            link_wait(wait_graph, serial, &thread->linked, interval);
        } else {
            if (interval.event && wait_is_on_thread(interval.wait))
                link_seen_wait(wait_graph, serial, &interval);
            ARRAY_PUSH(thread->linked, interval);
        }
        take_kernels_waker(&ARRAY_LAST(thread->linked), serial);
        if (ARRAY_LAST(thread->linked).waker) {
            ARRAY_LAST(thread->linked).self_timed = false;
            was_woken = true;
        }
    }
    if (serial & DECLARED_SERIAL)
        find_declared_states(&thread->linked, wait_graph->timeline, serial, wait_graph->start_ns, wait_graph->end_ns);
    thread->is_linked = true;
    thread->unvisited = thread->linked.count;
}

const interval_array *wait_graph_intervals(struct wait_graph *wait_graph, uint32_t serial) {
    struct wait_graph_thread *thread = thread_states(wait_graph, serial);
    if (!thread->is_linked)
        link_thread(wait_graph, serial, thread);
    return &thread->linked;
}

static const struct state_interval *find_interval(void *context, uint32_t serial, int64_t time_ns) {
    struct wait_graph_thread *thread = thread_states(context, serial);
    if (!thread->is_linked)
        link_thread(context, serial, thread);
    while (thread->unvisited && thread->linked.items[thread->unvisited - 1].start_ns >= time_ns)
        thread->unvisited--;
    return thread->unvisited ? &thread->linked.items[thread->unvisited - 1] : NULL;
}

/* The wait on another thread that a thread was in at that time, or null. */
static const struct state_interval *released_wait_at(struct wait_graph *wait_graph, uint32_t serial, int64_t time_ns) {
    const interval_array *linked = &thread_states(wait_graph, serial)->linked;
    size_t low = 0;
    size_t high = linked->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (linked->items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < linked->count && linked->items[low].start_ns <= time_ns && linked->items[low].waker
               ? &linked->items[low]
               : NULL;
}

void wait_graph_walk(struct wait_graph *wait_graph, uint32_t presenter, struct path *path) {
    path_walk(path, presenter, wait_graph->start_ns, wait_graph->end_ns, find_interval, wait_graph);
    /* A thread may wait for another twice running, as on its lock and then on its end. The path takes the second wait
     * alone, but it is the first that tells why the thread was held up. */
    ARRAY_EACH (step, path->steps) {
        const struct link *link = step->link < 0 ? NULL : &path->links.items[step->link];
        int64_t middle_ns = step->start_ns + step_ns(step) / 2;
        if (link && middle_ns < link->wait->wait_start_ns)
            step->earlier_wait = released_wait_at(wait_graph, link->thread, middle_ns);
    }
}
