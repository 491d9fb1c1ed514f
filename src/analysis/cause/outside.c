#include "analysis/cause/outside.h"

/* Fewer waits than this in one cause are told as a wait. */
enum { LEAST_ROUND_TRIPS = 8 };

/* A wait that a thread of the program itself ended was not for the peer. */
static struct outsider outsider_at(const struct step *step) {
    const struct state_interval *interval = step->interval;
    if (!interval)
        return (struct outsider){0};
    struct outsider outsider = outsider_of(interval->outsider);
    bool ended_at_home = outsider_is_peer(&outsider) && process_of(interval->wake.thread) == process_of(step->thread);
    return ended_at_home ? (struct outsider){0} : outsider;
}

/* The outsider with most of the time. A contender needs half of the whole, or is told as one of several. A peer can be
 * seen only once the frame is overdue, so any time will do. */
static struct outsider main_outsider(const attributed_array *inside) {
    struct map times = {0};
    struct outsider main = {0};
    int64_t most_ns = 0, explained_ns = 0;
    ARRAY_EACH (time, *inside) {
        struct outsider outsider = outsider_at(time->step);
        if (!outsider.kind)
            continue;
        uint64_t key = hash_mix((uintptr_t)outsider.name, outsider.kind);
        costs_add(&times, key, time->ns);
        explained_ns += time->ns;
        if ((int64_t)map_get(&times, key) > most_ns) {
            most_ns = (int64_t)map_get(&times, key);
            main =
                main.kind == outsider.kind && main.name == outsider.name ? common_outsider(&main, &outsider) : outsider;
        }
    }
    map_free(&times);
    if (!main.kind || outsider_is_peer(&main))
        return main;
    int64_t total_ns = attributed_total_ns(inside);
    if (most_ns < total_ns / 2)
        main.flags |= OUTSIDER_AMONG_OTHERS;
    return explained_ns < total_ns / 3 ? (struct outsider){0} : main;
}

static bool is_named_by_look(const attributed_array *inside, const char *text) {
    ARRAY_EACH (time, *inside)
        if (time->step->interval && time->step->interval->outsider && time->step->interval->text == text)
            return true;
    return false;
}

/* Each reply ends one wait to read. */
static uint32_t count_round_trips(const attributed_array *inside) {
    uint32_t count = 0;
    const struct event *last = NULL;
    ARRAY_EACH (time, *inside) {
        const struct state_interval *interval = time->step->interval;
        if (!interval || !is_in_wrapped_wait(interval) || interval->event == last)
            continue;
        last = interval->event;
        count += (interval->wait == JD_WAIT_POLL || interval->wait == JD_WAIT_READ ||
                  interval->wait == JD_WAIT_WINESERVER) &&
                 !(last->flags & JD_WAIT_TIMED_OUT);
    }
    return count;
}

/* Inside a present, the thread was seen blocked in the GPU's own driver. */
static bool is_mostly_on_gpu(const attributed_array *inside) {
    int64_t gpu_ns = 0;
    ARRAY_EACH (time, *inside)
        gpu_ns += time->step->interval && time->step->interval->wait == JD_WAIT_FENCE ? time->ns : 0;
    return gpu_ns > attributed_total_ns(inside) / 2;
}

void describe_outside(struct cause *cause, const attributed_array *inside) {
    cause->outsider = main_outsider(inside);
    if (cause->kind == KIND_PREEMPTED && cause->outsider.kind)
        cause->text = outsider_label(&cause->outsider);
    else if (cause->kind == KIND_PREEMPTED && is_named_by_look(inside, cause->text))
        cause->text = NULL;
    cause->on_gpu = cause->kind == KIND_PRESENT && is_mostly_on_gpu(inside);
    if (cause->on_gpu)
        cause->outsider = (struct outsider){0};
    uint32_t trips = cause->kind == KIND_IO ? count_round_trips(inside) : 0;
    bool has_server = cause->outsider.kind || cause->peer.process;
    cause->round_trips = trips >= LEAST_ROUND_TRIPS && has_server ? trips : 0;
}

static bool has_known_state(const struct cause *cause) {
    return cause->outsider.kind != OUTSIDER_PEER && !cause->round_trips;
}

/* On a machine that is busy all over, who leads the others changes from frame to frame. */
static bool are_crowds(const struct outsider *a, const struct outsider *b) {
    return a->flags & b->flags & OUTSIDER_AMONG_OTHERS;
}

bool outsiders_differ(const struct cause *a, const struct cause *b) {
    const struct outsider *first = &a->outsider, *second = &b->outsider;
    if (a->kind != b->kind || a->extra_work_ns || b->extra_work_ns)
        return false;
    if (a->kind == KIND_PREEMPTED)
        return !are_crowds(first, second) && (first->kind != second->kind || first->name != second->name);
    if (!first->kind || !second->kind)
        return (first->kind && b->on_gpu) || (second->kind && a->on_gpu);
    return first->name != second->name || (has_known_state(a) && has_known_state(b) && first->kind != second->kind);
}

struct outsider common_outsider(const struct outsider *a, const struct outsider *b) {
    if ((!a->kind && outsider_is_peer(b)) || (!b->kind && outsider_is_peer(a)))
        return a->kind ? *a : *b;
    bool are_peers = outsider_is_peer(a) && outsider_is_peer(b);
    if (a->name != b->name || (a->kind != b->kind && !are_peers))
        return are_crowds(a, b) ? *a : (struct outsider){0};
    struct outsider common = *a;
    if (a->kind != b->kind)
        common.kind = a->kind == OUTSIDER_PEER ? b->kind : b->kind == OUTSIDER_PEER ? a->kind : OUTSIDER_PEER;
    /* One sighting settles an inference, and one look is enough to see a handicap. */
    common.flags = (a->flags | b->flags) & ~((a->flags ^ b->flags) & (OUTSIDER_INFERRED | OUTSIDER_AMONG_OTHERS));
    common.handicap = a->handicap ? a->handicap : b->handicap;
    common.id = a->id == b->id ? a->id : 0;
    return common;
}
