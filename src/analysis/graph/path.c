/* Goal: find what a frame was waiting for at each moment.
 *
 * Method: a backward walk over the wait graph. A cursor starts on the presenting thread at the frame's end, and moves
 * back in time. At a wait with a known waker, it jumps to the waker at the time of the wake.
 *
 *     game    ====....................==|     = runs   . waits   | presents
 *     loader  ==================u.......      u unlocks the mutex that the game waits for
 *     path    gggglllllllllllllll-----gg      - is the game's wake latency
 *
 * The cursor returns to the game where the wait began, since the loader held nobody up before then. */
#include "analysis/graph/path.h"

#include "base/units.h"
#include "model/entry.h"

struct walk {
    struct path *path;
    int64_t start_ns, time_ns;
    uint64_t thread;
    int32_t link;
    uint64_t self_timed_thread; /* that the cursor has just come back from, or 0 */
    struct map left_at;         /* by thread: 1 + the time at which the cursor last left it */
    struct map waiting;         /* by thread: 1 + its link, for those on the way from the presenter to the cursor */
};

static struct link *link_at(const struct path *path, int32_t index) {
    return index == NO_LINK ? NULL : &path->links.items[index];
}

/* A driver's own thread that is blocked is waiting for the GPU or the compositor. */
static enum kind kind_behind(const struct link *link, enum kind kind) {
    bool is_drivers_thread = link && link->from_driver && link->crossing == NO_LINK;
    return is_drivers_thread && (kind == KIND_IO || kind == KIND_SLEEP || kind == KIND_TIMEOUT) ? KIND_PRESENT : kind;
}

static void take_step(struct walk *walk, int64_t back_to_ns, enum kind kind, const struct state_interval *interval) {
    if (back_to_ns >= walk->time_ns)
        return;
    kind = kind_behind(link_at(walk->path, walk->link), kind);
    ARRAY_PUSH(walk->path->steps,
               (struct step){back_to_ns, walk->time_ns, walk->thread, kind, interval, walk->link, NULL});
    walk->time_ns = back_to_ns;
}

static void return_to(struct walk *walk, const struct link *link) {
    while (walk->link != link->outer) {
        const struct link *left = &walk->path->links.items[walk->link];
        map_put(&walk->waiting, left->thread, 0);
        walk->link = left->outer;
    }
    walk->thread = link->thread;
}

static void follow_wake(struct walk *walk, const struct state_interval *wait) {
    struct path *path = walk->path;
    map_put(&walk->left_at, walk->thread, (uint64_t)walk->time_ns + 1);
    /* Coming back to a thread on the way closes the loop: what it did then, it did for itself. */
    uint64_t place = map_get(&walk->waiting, wait->wake.thread);
    if (place) {
        return_to(walk, &path->links.items[place - 1]);
        return;
    }
    const struct link *outer = link_at(path, walk->link);
    struct link added = outer ? *outer : (struct link){.limit = NO_LINK, .crossing = NO_LINK};
    added.outer = walk->link;
    added.thread = walk->thread;
    added.wait = wait;
    added.from_driver |= wait->in_driver;
    walk->link = (int32_t)path->links.count;
    const struct link *limit = link_at(path, added.limit);
    if (wait->wake.only_during_wait && (!limit || wait->wait_start_ns > limit->wait->wait_start_ns))
        added.limit = walk->link;
    if (added.crossing == NO_LINK && process_of(wait->wake.thread) != process_of(walk->thread))
        added.crossing = walk->link;
    ARRAY_PUSH(path->links, added); // NOLINT(clang-analyzer-core.NullDereference)
    map_put(&walk->waiting, walk->thread, path->links.count);
    walk->thread = wait->wake.thread;
}

/* Threads that wake each other within one tick of the clock would otherwise pass the cursor round for ever. */
static bool can_follow(const struct walk *walk, const struct wake *wake) {
    return wake->thread && wake->thread != walk->thread && wake->time_ns <= walk->time_ns &&
           map_get(&walk->left_at, wake->thread) != (uint64_t)wake->time_ns + 1;
}

/* The wait that the cursor must go back to once it reaches that wait's start, or null. */
static const struct link *limiting_link(const struct walk *walk, const struct state_interval *interval) {
    const struct link *inner = link_at(walk->path, walk->link);
    const struct link *limit = inner ? link_at(walk->path, inner->limit) : NULL;
    if (inner && interval && interval->self_timed &&
        (!limit || inner->wait->wait_start_ns > limit->wait->wait_start_ns))
        return inner;
    return limit;
}

/* A thread may wait for another twice running. The cursor then leaves by the second wait, and may come back into the
 * first before its wake: the other thread was holding this one up then too. */
static bool is_still_waiting_for(const struct walk *walk, const struct state_interval *wait, uint64_t thread) {
    return thread && wait->wake.thread == thread && wait->wake.time_ns > walk->time_ns &&
           wait->wait_start_ns < walk->time_ns;
}

static void advance(struct walk *walk, const struct state_interval *interval) {
    bool in_gap = !interval || interval->end_ns < walk->time_ns;
    const struct link *limit = limiting_link(walk, in_gap ? NULL : interval);
    int64_t floor_ns = limit ? max_ns(limit->wait->wait_start_ns, walk->start_ns) : walk->start_ns;
    uint64_t came_from = walk->self_timed_thread;
    walk->self_timed_thread = 0;
    if (limit && floor_ns >= walk->time_ns) {
        walk->self_timed_thread = !in_gap && interval->self_timed ? limit->wait->wake.thread : 0;
        return_to(walk, limit);
    } else if (in_gap) {
        take_step(walk, interval ? max_ns(interval->end_ns, floor_ns) : floor_ns, KIND_UNKNOWN, NULL);
    } else if (can_follow(walk, &interval->wake)) {
        take_step(walk, max_ns(interval->wake.time_ns, floor_ns), KIND_WAKE_LATENCY, interval);
        if (interval->wake.time_ns > floor_ns)
            follow_wake(walk, interval);
    } else if (is_still_waiting_for(walk, interval, came_from)) {
        follow_wake(walk, interval);
    } else {
        take_step(walk, max_ns(interval->start_ns, floor_ns), interval->kind, interval);
    }
}

void path_walk(struct path *path, uint64_t presenter, int64_t start_ns, int64_t end_ns, interval_finder *find,
               void *context) {
    path->steps.count = path->links.count = 0;
    struct walk walk = {path, start_ns, end_ns, presenter, .link = NO_LINK};
    while (walk.time_ns > start_ns)
        advance(&walk, find(context, walk.thread, walk.time_ns));
    map_free(&walk.left_at);
    map_free(&walk.waiting);
}

struct step step_in_own_process(const struct path *path, const struct step *step) {
    const struct link *crossing = link_at(path, step_crossing(path, step));
    if (!crossing)
        return *step;
    enum kind kind = kind_behind(link_at(path, crossing->outer), crossing->wait->kind);
    return (struct step){step->start_ns, step->end_ns, crossing->thread, kind, crossing->wait, crossing->outer, NULL};
}

void path_free(struct path *path) {
    ARRAY_FREE(path->steps);
    ARRAY_FREE(path->links);
}
