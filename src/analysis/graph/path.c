#include "analysis/graph/path.h"

#include "base/units.h"

const char *kind_name(enum kind kind) {
    static const char *const NAMES[KINDS] = {"unknown", "cpu",       "faults",      "preempted", "io",
                                             "sleep",   "oversleep", "timeout",     "child",     "present",
                                             "pause",   "stopped",   "wake latency"};
    return NAMES[kind];
}

struct walk {
    struct path *path;
    int64_t start_ns, time_ns;
    uint32_t thread;
    int32_t link;
    struct map left_at; /* by thread: 1 + the time at which the cursor last left it */
    struct map waiting; /* by thread: 1 + its link, for those on the way from the presenter to the cursor */
};

static struct link *link_at(const struct walk *walk, int32_t index) {
    return index < 0 ? NULL : &walk->path->links.items[index];
}

static void take_step(struct walk *walk, int64_t back_to_ns, enum kind kind, const struct state_interval *interval) {
    if (back_to_ns >= walk->time_ns)
        return;
    const struct link *link = link_at(walk, walk->link);
    /* A driver's own thread that is blocked is waiting for the GPU or the compositor. */
    if (link && link->from_driver && (kind == KIND_IO || kind == KIND_SLEEP || kind == KIND_TIMEOUT))
        kind = KIND_PRESENT;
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
    map_put(&walk->left_at, walk->thread, (uint64_t)walk->time_ns + 1);
    /* Coming back to a thread on the way closes the loop: what it did then, it did for itself. */
    uint64_t place = map_get(&walk->waiting, wait->waker);
    if (place) {
        return_to(walk, &walk->path->links.items[place - 1]);
        return;
    }
    const struct link *outer = link_at(walk, walk->link);
    const struct link *expiring = outer ? link_at(walk, outer->expires) : NULL;
    struct link added = {walk->link, walk->thread, wait, outer ? outer->expires : -1,
                         wait->in_driver || (outer && outer->from_driver)};
    walk->link = (int32_t)walk->path->links.count;
    if (wait->is_lock && (!expiring || wait->wait_start_ns > expiring->wait->wait_start_ns))
        added.expires = walk->link;
    ARRAY_PUSH(walk->path->links, added); // NOLINT(clang-analyzer-core.NullDereference)
    map_put(&walk->waiting, walk->thread, walk->path->links.count);
    walk->thread = wait->waker;
}

/* Threads that wake each other within one tick of the clock would otherwise pass the cursor round for ever. */
static bool can_follow(const struct walk *walk, const struct state_interval *interval) {
    return interval->waker && interval->waker != walk->thread && interval->release_ns <= walk->time_ns &&
           map_get(&walk->left_at, interval->waker) != (uint64_t)interval->release_ns + 1;
}

/* The wait that the cursor must go back to once it reaches that wait's start, or null. */
static const struct link *limiting_link(const struct walk *walk, const struct state_interval *interval) {
    const struct link *inner = link_at(walk, walk->link);
    const struct link *lock = inner ? link_at(walk, inner->expires) : NULL;
    if (inner && interval && interval->self_timed && (!lock || inner->wait->wait_start_ns > lock->wait->wait_start_ns))
        return inner;
    return lock;
}

static void advance(struct walk *walk, const struct state_interval *interval) {
    bool in_gap = !interval || interval->end_ns < walk->time_ns;
    const struct link *limit = limiting_link(walk, in_gap ? NULL : interval);
    int64_t floor_ns = limit ? max_ns(limit->wait->wait_start_ns, walk->start_ns) : walk->start_ns;
    if (limit && floor_ns >= walk->time_ns) {
        return_to(walk, limit);
    } else if (in_gap) {
        take_step(walk, interval ? max_ns(interval->end_ns, floor_ns) : floor_ns, KIND_UNKNOWN, NULL);
    } else if (can_follow(walk, interval)) {
        take_step(walk, max_ns(interval->release_ns, floor_ns), KIND_WAKE_LATENCY, interval);
        if (interval->release_ns > floor_ns)
            follow_wake(walk, interval);
    } else {
        take_step(walk, max_ns(interval->start_ns, floor_ns), interval->kind, interval);
    }
}

void path_walk(struct path *path, uint32_t presenter, int64_t start_ns, int64_t end_ns, interval_finder *find,
               void *context) {
    path->steps.count = path->links.count = 0;
    struct walk walk = {path, start_ns, end_ns, presenter, .link = -1};
    while (walk.time_ns > start_ns)
        advance(&walk, find(context, walk.thread, walk.time_ns));
    map_free(&walk.left_at);
    map_free(&walk.waiting);
}

void path_free(struct path *path) {
    ARRAY_FREE(path->steps);
    ARRAY_FREE(path->links);
}
