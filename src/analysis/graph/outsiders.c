#include "analysis/graph/outsiders.h"

#include "base/units.h"
#include "model/outsider.h"

/* No look that begins later than this after an interval reaches back to it. */
static const int64_t LONGEST_LOOK_NS = 10 * SECOND;

enum { MAX_LOOKS = 256 };

static int64_t shared_ns(const struct event *event, const struct state_interval *interval) {
    return overlap_ns(event->start_ns, event->end_ns, interval->start_ns, interval->end_ns);
}

/* A contender explains the thread's wait for a CPU only if it took at least half as much as the thread waited. */
static bool took_enough(const struct event *contender, const interval_array *intervals) {
    int64_t waited_ns = 0;
    interval_array during = intervals_between(intervals, contender->start_ns, contender->end_ns);
    ARRAY_EACH (interval, during)
        waited_ns += interval->kind == KIND_PREEMPTED ? shared_ns(contender, interval) : 0;
    return contender->cpu_ns >= (uint64_t)waited_ns / 2;
}

/* While a quota holds a thread back, others run on its CPU and are not to blame. */
static int rank_of(const struct outsider *outsider) {
    return outsider->kind == OUTSIDER_QUOTA ? 2
                                            : !(outsider->flags & OUTSIDER_INFERRED) && outsider->kind != OUTSIDER_PEER;
}

/* A peer was seen at the end of its look, which must lie inside this very wait. */
static bool explains(const struct event *look, const struct state_interval *interval, const interval_array *intervals) {
    if (look->type == EVENT_PEER)
        return look->end_ns <= interval->end_ns;
    return shared_ns(look, interval) && took_enough(look, intervals);
}

/* The outsider whose looks cover most of the interval, among those of the best rank. */
static const struct event *choose(const event_array *looks, const struct state_interval *interval,
                                  const interval_array *intervals) {
    struct map covered_ns = {0};
    const struct event *best = NULL;
    int best_rank = 0;
    uint64_t most_ns = 0;
    size_t first = first_ending_after(looks, interval->start_ns);
    for (size_t index = first; index < looks->count && index < first + MAX_LOOKS; index++) {
        const struct event *look = &looks->items[index];
        struct outsider outsider = outsider_of(look);
        if (look->end_ns > interval->end_ns + LONGEST_LOOK_NS)
            break;
        if (!outsider.kind || !explains(look, interval, intervals))
            continue;
        uint64_t key = hash_mix((uintptr_t)outsider.name, outsider.kind);
        uint64_t ns = map_get(&covered_ns, key) + (uint64_t)shared_ns(look, interval) + 1;
        map_put(&covered_ns, key, ns);
        if (rank_of(&outsider) > best_rank || (rank_of(&outsider) == best_rank && ns > most_ns)) {
            best = look;
            best_rank = rank_of(&outsider);
            most_ns = ns;
        }
    }
    map_free(&covered_ns);
    return best;
}

/* Where perf has seen exactly who held the CPU, a look can only add to that. */
static void name_contender(struct state_interval *interval, const struct event *look) {
    struct outsider outsider = outsider_of(look);
    bool contradicts =
        interval->text && outsider.kind != OUTSIDER_QUOTA && (!outsider.name || !strstr(interval->text, outsider.name));
    if (look && !contradicts) {
        interval->outsider = look;
        interval->text = outsider_label(&outsider);
    }
}

/* A wait that ran out of time was not for its peer's sake. */
static bool may_have_peer(const struct state_interval *interval) {
    return (interval->kind == KIND_IO || interval->kind == KIND_PRESENT || interval->kind == KIND_CHILD) &&
           !(is_in_wrapped_wait(interval) && interval->event->flags & JD_WAIT_TIMED_OUT);
}

void find_outsiders(interval_array *intervals, const struct thread_events *thread) {
    const event_array *contenders = &thread->by_type[EVENT_CONTENDER], *peers = &thread->by_type[EVENT_PEER];
    if (!contenders->count && !peers->count)
        return;
    ARRAY_EACH (interval, *intervals) {
        if (interval->kind == KIND_PREEMPTED)
            name_contender(interval, choose(contenders, interval, intervals));
        else if (may_have_peer(interval))
            interval->outsider = choose(peers, interval, intervals);
    }
}
