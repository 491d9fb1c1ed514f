/* Goal: what a fix would bring. Subtracting a cause's excess from the frame promises too much, because a thread that
 * was off the critical path may then hold the frame up instead.
 *
 * Method: a forward pass over the wait graph, in order of time. Each thread has a lead: how much sooner it would have
 * got to where it is. A cause's intervals add to the lead. A wait ends when both the waiter and its waker have arrived.
 *
 *     as recorded      game   =u[ read_disc   ]..........=|       u wakes the baker, and . waits for it
 *                      baker   [ bake_light             ]
 *     no bake_light    game   =u[ read_disc   ]=|                 the gain is less than bake_light took
 *
 * All sets of causes are replayed in one pass. */
#include "analysis/cause/replay.h"

#include <math.h>

#include "base/search.h"
#include "base/units.h"

/* Waits for threads beyond so many nodes keep their length. */
enum { MAX_NODES = 1 << 16 };

/* A state interval, or one of the two parts of a wait with a waker: up to the wake, and from there. */
struct node {
    int64_t start_ns, end_ns;
    uint64_t waker;          /* of the first part of a wait; else 0 */
    bool is_on_lock;         /* that wait is */
    bool is_latency;         /* it is the second part */
    bool is_unprompted;      /* the thread was blocked, and what let it go on may have been the presenter */
    bool is_first;           /* of its thread */
    float share[MAX_CAUSES]; /* of its time that is each cause's excess */

    /* Known once the pass has got here. */
    int64_t busy_since_ns;  /* from when the thread is known to have been on its way here */
    int64_t cause_since_ns; /* from when it has been in a cause without a break */
    int64_t lead_ns[CAUSE_SETS];
};

struct replayed_thread {
    uint64_t key;
    size_t first, count; /* its nodes */
};

/* An excess, as shares of the time that it may lie in. */
struct removal {
    const struct excess *excess;
    size_t cause;
    double inside_share; /* of the time in its function */
    double rest_share;   /* of the role's other time of that kind, since samples miss a little at both ends */
};

struct replay {
    struct walked_frame *frame; /* it may begin before the late frame does */
    int64_t frame_start_ns;
    struct removal removals[2 * MAX_CAUSES];
    size_t removal_count;
    struct map path_kinds; /* by interval: 1 + the kind that the path gave it, where that differs */
    ARRAY(struct replayed_thread) threads;
    struct map places; /* by thread_key: 1 + its index */
    ARRAY(struct node) nodes;
};

/* ---- Which time would go ---- */

enum match { UNRELATED, INSIDE, BESIDE };

static enum match match_step(const struct excess *excess, const struct step *step, uint64_t role) {
    bool same_kind = step_kind_key(step) == excess->kind;
    if (excess->is_whole_kind)
        return same_kind ? INSIDE : UNRELATED;
    if (role != excess->role || (!same_kind && !excess->has_all_kinds))
        return UNRELATED;
    return stack_goes_through(step_stack(step), excess->extent) ? INSIDE : same_kind ? BESIDE : UNRELATED;
}

static int64_t begin_of(const struct replay *replay, const struct excess *excess) {
    return excess->from_ns ? excess->from_ns : replay->frame_start_ns;
}

static void add_removal(struct replay *replay, const struct excess *excess, size_t cause, int64_t sample_period_ns) {
    if (excess->ns <= 0)
        return;
    int64_t ns[BESIDE + 1] = {0};
    ARRAY_EACH (step, replay->frame->own_steps)
        if (step_kind_key(step) == excess->kind)
            ns[match_step(excess, step, role_in(replay->frame, step->thread))] +=
                max_ns(0, step->end_ns - max_ns(step->start_ns, begin_of(replay, excess)));
    /* More than two samples' worth beside the function is something else. */
    int64_t beside_ns = excess->ns - ns[INSIDE] > 2 * sample_period_ns ? 0 : max_ns(0, excess->ns - ns[INSIDE]);
    replay->removals[replay->removal_count++] =
        (struct removal){excess, cause, fmin(1, (double)excess->ns / (double)max_ns(ns[INSIDE], 1)),
                         fmin(1, (double)beside_ns / (double)max_ns(ns[BESIDE], 1))};
}

static void set_shares(const struct replay *replay, struct node *node, const struct step *step, uint64_t role) {
    for (const struct removal *removal = replay->removals; removal < replay->removals + replay->removal_count;
         removal++) {
        /* The presenter's earlier frames stay as they were. */
        bool is_too_early = step->thread == replay->frame->evidence.presenter
                                ? node->end_ns <= replay->frame_start_ns
                                : node->end_ns <= begin_of(replay, removal->excess);
        enum match match = is_too_early ? UNRELATED : match_step(removal->excess, step, role);
        double share = match == INSIDE ? removal->inside_share : match == BESIDE ? removal->rest_share : 0;
        node->share[removal->cause] = fmaxf(node->share[removal->cause], (float)share);
    }
}

/* ---- The nodes ---- */

static void want_thread(struct replay *replay, uint64_t key) {
    if (map_get(&replay->places, key))
        return;
    ARRAY_PUSH(replay->threads, (struct replayed_thread){.key = key});
    map_put(&replay->places, key, replay->threads.count);
}

static void add_interval(struct replay *replay, const struct state_interval *interval, uint64_t thread, uint64_t role) {
    const struct frame_evidence *span = &replay->frame->evidence;
    struct node node = {max_ns(interval->start_ns, span->start_ns), .end_ns = min_ns(interval->end_ns, span->end_ns)};
    uint64_t path_kind = map_get(&replay->path_kinds, (uintptr_t)interval);
    struct step step = {.thread = thread,
                        .kind = path_kind ? (enum kind)(path_kind - 1) : interval->kind,
                        .interval = interval,
                        .link = NO_LINK};
    const struct wake *wake = &interval->wake;
    if (node.end_ns <= node.start_ns)
        return;
    /* Time in another process is part of the wait that led there, as it is in a cause. */
    if (wake->thread && wake->thread != thread && process_of(wake->thread) == process_of(thread) &&
        wake->time_ns <= node.end_ns) {
        int64_t woken_ns = max_ns(wake->time_ns, node.start_ns);
        ARRAY_PUSH(replay->nodes,
                   (struct node){node.start_ns, woken_ns, wake->thread, .is_on_lock = wake->only_during_wait});
        want_thread(replay, wake->thread);
        node.start_ns = woken_ns;
        node.is_latency = true;
        step.kind = KIND_WAKE_LATENCY;
    } else {
        node.is_unprompted = interval->self_timed || interval->kind == KIND_UNKNOWN;
    }
    set_shares(replay, &node, &step, role);
    ARRAY_PUSH(replay->nodes, node);
}

/* Adds the wanted threads, and any others that woke them. */
static void add_nodes(struct replay *replay) {
    ARRAY_EACH (step, replay->frame->own_steps)
        if (step->interval && step->kind != step->interval->kind && step->kind != KIND_WAKE_LATENCY)
            map_put(&replay->path_kinds, (uintptr_t)step->interval, (uint64_t)step->kind + 1);
    for (size_t index = 0; index < replay->threads.count && replay->nodes.count < MAX_NODES; index++) {
        uint64_t thread = replay->threads.items[index].key, role = role_in(replay->frame, thread);
        size_t first = replay->nodes.count;
        ARRAY_EACH (interval, *wait_graph_intervals(&replay->frame->graph, thread))
            add_interval(replay, interval, thread, role);
        replay->threads.items[index] = (struct replayed_thread){thread, first, replay->nodes.count - first};
        if (replay->nodes.count > first)
            replay->nodes.items[first].is_first = true;
    }
}

/* The thread's last node that starts before `time_ns`, or null. */
static const struct node *node_before(const struct replay *replay, uint64_t key, int64_t time_ns) {
    const struct replayed_thread *thread = &replay->threads.items[map_get(&replay->places, key) - 1];
    size_t earlier = PARTITION_POINT(at, thread->count, replay->nodes.items[thread->first + at].start_ns < time_ns);
    return earlier ? &replay->nodes.items[thread->first + earlier - 1] : NULL;
}

/* ---- The pass ---- */

static double share_of(const struct node *node, size_t set) {
    double share = 0;
    for (size_t cause = 0; cause < MAX_CAUSES; cause++)
        share += set >> cause & 1 ? node->share[cause] : 0;
    return fmin(share, 1);
}

static bool is_in_cause(const struct node *node) {
    return share_of(node, CAUSE_SETS - 1) >= 0.5;
}

static int64_t lead_before(const struct node *node, size_t set) {
    return node->is_first ? 0 : node[-1].lead_ns[set];
}

/* The pass need only have got to the node's start. */
static int64_t lead_at(const struct node *node, int64_t time_ns, size_t set) {
    if (!node)
        return 0;
    if (node->end_ns < time_ns)
        return node->lead_ns[set];
    return lead_before(node, set) + llround(share_of(node, set) * (double)(time_ns - node->start_ns));
}

static int64_t busy_since(const struct node *node) {
    return node->is_unprompted && !is_in_cause(node) ? node->end_ns
           : node->is_first                          ? node->start_ns
                                                     : node[-1].busy_since_ns;
}

static int64_t cause_since(const struct node *node) {
    return !is_in_cause(node) ? node->end_ns : node->is_first ? node->start_ns : node[-1].cause_since_ns;
}

/* A waiter that comes sooner waits longer, but only as far back as the waker is known to have kept it waiting: a lock's
 * holder while it was in a cause, and any other thread while it was busy. */
static void pass_wait(const struct replay *replay, struct node *wait) {
    const struct node *waker = node_before(replay, wait->waker, wait->end_ns);
    int64_t since_ns = !waker ? wait->start_ns : wait->is_on_lock ? cause_since(waker) : busy_since(waker);
    int64_t waited_ns = wait->end_ns - wait->start_ns;
    int64_t longest_ns = waited_ns + max_ns(0, wait->start_ns - since_ns);
    for (size_t set = 1; set < CAUSE_SETS; set++) {
        int64_t own_ns = lead_before(wait, set);
        int64_t wakers_ns = waker ? lead_at(waker, wait->end_ns, set) : own_ns;
        wait->lead_ns[set] = own_ns + waited_ns - clamp_ns(waited_ns + own_ns - wakers_ns, 0, longest_ns);
    }
    if (waker && !wait->is_on_lock)
        wait->busy_since_ns = wait->waker == replay->frame->evidence.presenter ? 0 : since_ns;
}

/* A thread that no longer waits need not be woken either. */
static bool is_skipped(const struct node *node, size_t set) {
    const struct node *wait = node->is_latency ? node - 1 : NULL;
    return wait && wait->end_ns > wait->start_ns &&
           wait->lead_ns[set] - lead_before(wait, set) == wait->end_ns - wait->start_ns;
}

static void pass_node(const struct replay *replay, struct node *node) {
    node->busy_since_ns = busy_since(node);
    node->cause_since_ns = cause_since(node);
    if (node->waker) {
        pass_wait(replay, node);
        return;
    }
    for (size_t set = 1; set < CAUSE_SETS; set++)
        node->lead_ns[set] = is_skipped(node, set) ? lead_before(node, set) + node->end_ns - node->start_ns
                                                   : lead_at(node, node->end_ns, set);
}

static int by_end(const void *a, const void *b) {
    const struct node *first = *(struct node *const *)a, *second = *(struct node *const *)b;
    return first->end_ns != second->end_ns ? COMPARE(first->end_ns, second->end_ns) : COMPARE(first, second);
}

static void pass_nodes(struct replay *replay) {
    ARRAY(struct node *) order = {0};
    ARRAY_EACH (node, replay->nodes)
        ARRAY_PUSH(order, node);
    ARRAY_SORT(order, by_end);
    ARRAY_EACH (node, order)
        pass_node(replay, *node);
    ARRAY_FREE(order);
}

/* ---- Workers that the presenter did not have to wait for ---- */

static void want_workers(struct replay *replay, const struct joins *joins) {
    const struct frame_evidence *span = &replay->frame->evidence;
    const struct timeline *timeline = timelines_find(span->timelines, process_of(span->presenter));
    if (!timeline || !joins->count)
        return;
    MAP_EACH (entry, timeline->threads) {
        uint64_t thread = thread_key(timeline->id, ((const struct thread_events *)map_entry_pointer(entry))->serial);
        if (joins_find(joins, replay->frame, thread))
            want_thread(replay, thread);
    }
}

/* `work_end_ns` is where the frame's last pacing wait began. */
static void wait_for_workers(const struct replay *replay, const struct joins *joins, int64_t work_end_ns,
                             int64_t gained_ns[CAUSE_SETS]) {
    ARRAY_EACH (thread, replay->threads) {
        const struct join *join =
            thread->count && thread != replay->threads.items ? joins_find(joins, replay->frame, thread->key) : NULL;
        int64_t end_ns = join ? job_end_ns(replay->frame, thread->key, replay->frame_start_ns) : 0;
        if (!end_ns || end_ns >= work_end_ns)
            continue;
        const struct node *last = node_before(replay, thread->key, end_ns);
        int64_t slack_ns = max_ns(0, work_end_ns - join->tail_ns - end_ns);
        for (size_t set = 1; set < CAUSE_SETS; set++)
            gained_ns[set] = min_ns(gained_ns[set], slack_ns + lead_at(last, end_ns, set));
    }
}

static int64_t work_end_of(const struct walked_frame *frame, const struct baseline *baseline) {
    ARRAY_EACH (step, frame->own_steps)
        if (step_ns(step) > frame->evidence.expected_ns / 16 && !baseline_is_pacing(baseline, frame, step))
            return step->end_ns;
    return frame->evidence.end_ns;
}

void replay_frame(int64_t gained_ns[CAUSE_SETS], struct walked_frame *frame, const struct diagnosis *diagnosis,
                  const struct baseline *baseline, const struct joins *joins) {
    struct replay replay = {frame, .frame_start_ns = frame->evidence.start_ns};
    struct frame_evidence span = frame->evidence;
    for (size_t cause = 0; cause <= diagnosis->other_count; cause++)
        span.start_ns = min_ns(span.start_ns, begin_of(&replay, &diagnosis->excesses[cause].main));
    struct walked_frame longer;
    if (span.start_ns < frame->evidence.start_ns) {
        walk_frame(&longer, &span);
        replay.frame = &longer;
    }
    for (size_t cause = 0; cause <= diagnosis->other_count; cause++) {
        add_removal(&replay, &diagnosis->excesses[cause].main, cause, baseline_sample_period_ns(baseline));
        add_removal(&replay, &diagnosis->excesses[cause].extra_work, cause, baseline_sample_period_ns(baseline));
    }
    memset(gained_ns, 0, CAUSE_SETS * sizeof *gained_ns);
    if (replay.removal_count) {
        want_thread(&replay, span.presenter);
        want_workers(&replay, joins);
        add_nodes(&replay);
        pass_nodes(&replay);
        const struct node *last = node_before(&replay, span.presenter, span.end_ns);
        for (size_t set = 1; last && set < CAUSE_SETS; set++)
            gained_ns[set] = clamp_ns(last->lead_ns[set], 0, span.end_ns - replay.frame_start_ns);
        wait_for_workers(&replay, joins, work_end_of(frame, baseline), gained_ns);
    }
    map_free(&replay.path_kinds);
    map_free(&replay.places);
    ARRAY_FREE(replay.threads);
    ARRAY_FREE(replay.nodes);
    if (replay.frame == &longer)
        walked_frame_free(&longer);
}
