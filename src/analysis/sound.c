/* Goal: say of each xrun whether this program caused it. A server tells all its clients, and names nobody.
 *
 * Method: an xrun belongs to the dropout that it falls in, or closely follows, and has that dropout's reason. With no
 * such dropout the program was on time, so the fault lay with another client, the server or the device. */
#include "analysis/sound.h"

#include "base/search.h"
#include "base/units.h"

/* JACK's notice passes through two threads that have no priority. */
static const int64_t NOTICE_NS = 50 * MILLISECOND;
/* A dropout is known only once it has ended. */
static const int64_t LONGEST_DROPOUT_NS = 60 * SECOND;
/* RealtimeKit grants the priority a moment after the thread starts. */
static const int64_t GRANT_NS = 2 * SECOND;

enum { MAX_UNSETTLED = 1 << 16 };

static void add_quantum(struct quantum_finding *found, const struct sound_report *report, const struct entry *entry) {
    const struct sound_entry *state = &entry->sound;
    if (!report->rate || (state->quantum == report->quantum && state->rate == report->rate))
        return;
    struct quantum from = {report->quantum, report->rate}, to = {state->quantum, state->rate};
    if (!found->changes++)
        *found = (struct quantum_finding){1, entry->time_ns, from, to, from};
    if ((uint64_t)to.samples * found->least.rate < (uint64_t)found->least.samples * to.rate)
        found->least = to;
}

static void add_scheduling(struct sound_history *history, const struct sound_report *report,
                           const struct entry *entry) {
    bool was_ordinary = report->scheduling == JD_SCHEDULING_ORDINARY;
    if (entry->sound.scheduling == JD_SCHEDULING_ORDINARY && !was_ordinary) {
        history->ordinary_since_ns = entry->time_ns;
        history->priority = (struct priority_finding){.lost_ns = history->was_real_time ? entry->time_ns : 0};
    } else if (entry->sound.scheduling == JD_SCHEDULING_REAL_TIME) {
        if (was_ordinary && (history->was_real_time || entry->time_ns - history->ordinary_since_ns > GRANT_NS))
            history->priority.gained_ns = entry->time_ns;
        history->was_real_time = true;
    }
}

void sound_add_entry(struct sound_history *history, struct sound_report *report, const struct entry *entry,
                     bool is_in_range) {
    if (entry->type == ENTRY_XRUN && is_in_range) {
        report->xruns++;
        if (history->xruns_ns.count < MAX_UNSETTLED)
            ARRAY_PUSH(history->xruns_ns, entry->time_ns);
        else
            report->xruns_by[XRUN_UNKNOWN]++;
    } else if (entry->type == ENTRY_SOUND && entry->sound.rate && entry->sound.scheduling <= JD_SCHEDULING_REAL_TIME) {
        if (is_in_range)
            add_quantum(&history->quantum, report, entry);
        add_scheduling(history, report, entry);
        history->first_ns = report->rate ? history->first_ns : entry->time_ns;
        report->quantum = entry->sound.quantum;
        report->rate = entry->sound.rate;
        report->scheduling = entry->sound.scheduling;
    }
}

static enum xrun_reason reason_of(const struct cause *cause, const struct cycle *cycle) {
    if (cause->called_late)
        return XRUN_ELSEWHERE;
    if (cause->woke_late || cause->kind == KIND_WAKE_LATENCY)
        return XRUN_WOKE_LATE;
    if (jd_wait_class_of(cause->via_count ? cause->via[0].wait : cause->wait) == JD_ENDED_BY_UNLOCK)
        return XRUN_LOCK;
    /* A library's own threads may pass the server's call on, and then it is one of those that woke late. */
    bool was_passed_on = cause->via_count && cause->kind == KIND_IO && cause->wait == JD_WAIT_POLL;
    bool only_waited = cause->kind == KIND_PREEMPTED || was_passed_on;
    if (only_waited && cycle->wake_ns > cycle->work_ns && !cause->extra_work_ns)
        return XRUN_WOKE_LATE;
    if (cause->via_count)
        return XRUN_BLOCKED;
    switch (cause->kind) {
    case KIND_CPU:
    case KIND_FAULTS:
    case KIND_PAUSE:
        return XRUN_SLOW;
    case KIND_PREEMPTED:
        return cause->extra_work_ns > cycle_budget_ns(cycle) ? XRUN_SLOW : XRUN_PREEMPTED;
    case KIND_STOPPED:
        return XRUN_STOPPED;
    case KIND_UNKNOWN:
        return cycle->work_ns > cycle_budget_ns(cycle) ? XRUN_SLOW : XRUN_UNKNOWN;
    default:
        return XRUN_BLOCKED;
    }
}

void sound_add_late_cycle(struct sound_history *history, int64_t start_ns, int64_t end_ns, const struct cycle *cycle,
                          const struct cause *cause) {
    if (history->dropouts.count == MAX_UNSETTLED)
        ARRAY_REMOVE(history->dropouts, 0, MAX_UNSETTLED / 2);
    if (cause)
        ARRAY_PUSH(history->dropouts, (struct dropout){start_ns, end_ns, reason_of(cause, cycle), false});
    else if (history->dropouts.count)
        ARRAY_LAST(history->dropouts).end_ns = end_ns;
}

void sound_add_hang(struct sound_history *history, int64_t overdue_ns, enum jd_wait wait) {
    enum xrun_reason reason = wait == JD_WAIT_NONE                           ? XRUN_SLOW
                              : jd_wait_class_of(wait) == JD_ENDED_BY_UNLOCK ? XRUN_LOCK
                                                                             : XRUN_BLOCKED;
    /* The server may have noticed before the recorder did. */
    int64_t start_ns =
        max_ns(overdue_ns - NOTICE_NS, history->dropouts.count ? ARRAY_LAST(history->dropouts).end_ns : 0);
    /* No late cycle counts it as a dropout, so it is not one of those with xruns either. */
    ARRAY_PUSH(history->dropouts, (struct dropout){start_ns, TIME_MAX, reason, .has_xrun = true});
}

/* The last dropout that had begun by then, or null. */
static struct dropout *dropout_before(const struct sound_history *history, int64_t time_ns) {
    size_t begun = PARTITION_POINT(at, history->dropouts.count, history->dropouts.items[at].start_ns <= time_ns);
    return begun ? &history->dropouts.items[begun - 1] : NULL;
}

void sound_settle(struct sound_history *history, struct sound_report *report, enum jd_source source, int64_t time_ns) {
    int64_t until_ns = time_ns > TIME_MAX ? time_ns : time_ns - LONGEST_DROPOUT_NS;
    size_t done = 0;
    for (; done < history->xruns_ns.count && history->xruns_ns.items[done] <= until_ns; done++) {
        int64_t xrun_ns = history->xruns_ns.items[done];
        struct dropout *dropout = dropout_before(history, xrun_ns);
        bool is_ours = dropout && xrun_ns - dropout->end_ns <= NOTICE_NS;
        bool was_judged = jd_source_has_graph(source) && xrun_ns - history->first_ns > NOTICE_NS;
        report->xruns_by[is_ours ? dropout->reason : was_judged ? XRUN_ELSEWHERE : XRUN_UNKNOWN]++;
        report->dropouts_with_xruns += is_ours && !dropout->has_xrun;
        if (is_ours)
            dropout->has_xrun = true;
    }
    ARRAY_REMOVE(history->xruns_ns, 0, done);
    const struct dropout *needed = dropout_before(history, until_ns - NOTICE_NS);
    if (needed)
        ARRAY_REMOVE(history->dropouts, 0, (size_t)(needed - history->dropouts.items));
}

/* A graph's clients are meant to run in real time. Behind a buffer most programs do well without. */
void sound_find(finding_array *findings, const struct sound_history *history, const struct sound_report *report,
                uint32_t stream, enum jd_source source, bool has_dropouts) {
    if (history->quantum.changes)
        ARRAY_PUSH(*findings, (struct finding){FINDING_QUANTUM, stream, .quantum = history->quantum});
    bool has_lacked_priority = report->scheduling == JD_SCHEDULING_ORDINARY || history->priority.gained_ns;
    if (has_lacked_priority && (has_dropouts || history->priority.lost_ns || jd_source_has_graph(source)))
        ARRAY_PUSH(*findings, (struct finding){FINDING_PRIORITY, stream, .priority = history->priority});
}

void sound_history_free(struct sound_history *history) {
    ARRAY_FREE(history->xruns_ns);
    ARRAY_FREE(history->dropouts);
}
