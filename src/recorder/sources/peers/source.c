/* The peer source: while a frame is overdue, says which process each blocked thread waits for, and what that process is
 * doing. Each look adds an EVENT_PEER, which ends at a moment when the thread was in the wait. */
#include <sys/syscall.h>

#include "base/memory.h"
#include "model/outsider.h"
#include "recorder/sources/peers/other_ends.h"
#include "recorder/sources/shared/cpu_budget.h"
#include "recorder/sources/shared/peer_state.h"
#include "recorder/sources/shared/process_ids.h"
#include "recorder/sources/shared/source.h"

static const int64_t LOOK_EVERY_NS = 4 * MILLISECOND;
static const int64_t SEARCH_EVERY_NS = 2 * MILLISECOND;
static const struct token_rate LOOK_MICROSECONDS = {7000, 200000};

enum { MAX_WAITERS = 16, REMEMBERED_PEERS = 64 };

struct peer_source {
    struct sink *sink;
    struct process_names *names;
    struct other_ends ends;
    struct peer_reading readings[REMEMBERED_PEERS]; /* by pid */
    struct cpu_budget budget;
    int64_t looked_ns, next_look_ns;
    bool is_searching;
};

static void add_event(struct peer_source *source, const struct live_process *process, uint32_t thread,
                      struct other_end end, int64_t now_ns) {
    struct task_stat stat;
    if (!read_task_stat(end.pid, end.pid, &stat))
        return;
    struct peer_reading *reading = &source->readings[end.pid % REMEMBERED_PEERS];
    bool is_fresh = reading->pid == end.pid && reading->read_ns >= process->overdue_since_ns;
    reading->pid = end.pid;
    struct event event = outsider_to_event(
        &(struct outsider){(uint8_t)peer_state(reading, &stat, is_fresh, now_ns), HANDICAP_NONE, end.flags, end.pid,
                           arena_copy_text(&source->sink->batch->arena, stat.name, sizeof stat.name)});
    event.start_ns = max_ns(source->looked_ns, process->overdue_since_ns);
    event.end_ns = now_ns;
    event.process = process->id;
    event.thread = thread;
    sink_add_event(source->sink, &event);
}

/* A wait for several descriptors has a peer only if all the others lead back to the waiter's own process. */
static struct other_end peer_of(struct peer_source *source, struct live_process *process,
                                const struct seen_thread *thread, int64_t now_ns) {
    if (thread->state.call == SYS_wait4 && (int32_t)thread->state.arguments[0] > 0)
        return (struct other_end){END_PEER, outer_pid(source->names, process, (uint32_t)thread->state.arguments[0]), 0};
    struct awaited awaited[MAX_AWAITED];
    struct other_end peer = {0};
    bool is_certain = true;
    for (size_t index = find_awaited(process->pid, thread, awaited); index--;) {
        struct other_end end = other_end_of(&source->ends, process->pid, awaited[index], now_ns);
        source->is_searching |= end.kind == END_UNKNOWN;
        is_certain &= end.kind == END_OWN || (end.kind == END_PEER && (!peer.pid || peer.pid == end.pid));
        peer = end.kind == END_PEER ? end : peer;
    }
    return is_certain ? peer : (struct other_end){0};
}

static bool may_have_peer(const struct seen_thread *thread) {
    enum jd_wait_class class = jd_wait_class_of(thread->wait);
    return !thread->state.runnable && (class == JD_ENDED_BY_IO || class == JD_ENDED_BY_EXIT);
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct peer_source *source = state;
    if (process->seen_ns != time->now_ns || !process->overdue_since_ns || time->now_ns < source->next_look_ns ||
        !cpu_budget_begin(&source->budget, time->now_ns))
        return TIME_MAX;
    size_t waiters = 0;
    ARRAY_EACH (thread, process->seen_threads) {
        if (!may_have_peer(thread) || waiters++ >= MAX_WAITERS)
            continue;
        struct other_end end = peer_of(source, process, thread, time->now_ns);
        if (end.kind == END_PEER)
            add_event(source, process, thread->serial, end, time->now_ns);
    }
    cpu_budget_end(&source->budget, time->now_ns);
    if (waiters) {
        source->looked_ns = time->now_ns;
        source->next_look_ns = time->now_ns + LOOK_EVERY_NS - MILLISECOND;
    }
    return TIME_MAX;
}

/* A search goes on after its hitch, for the sake of the next. */
static int64_t go_on_searching(void *state, const struct poll_time *time) {
    struct peer_source *source = state;
    if (!source->is_searching || !cpu_budget_is_half_full(&source->budget, time->now_ns) ||
        !cpu_budget_begin(&source->budget, time->now_ns))
        return TIME_MAX;
    source->is_searching = other_ends_search(&source->ends);
    cpu_budget_end(&source->budget, time->now_ns);
    return source->is_searching ? time->now_ns + SEARCH_EVERY_NS : TIME_MAX;
}

static void *start(struct source_context *context) {
    if (context->options.stays_inside)
        return NULL;
    struct peer_source *source = allocate(sizeof *source);
    source->sink = &context->sink;
    source->names = &context->process_names;
    source->budget.rate = LOOK_MICROSECONDS;
    return source;
}

static void stop(void *state) {
    other_ends_free(&((struct peer_source *)state)->ends);
    free(state);
}

const struct source PEER_SOURCE = {start, poll_process, go_on_searching, .stop = stop};
