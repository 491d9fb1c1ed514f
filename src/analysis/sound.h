/* What a sound server says of a stream: its xruns, each with a reason, its quantum, and the priority of its thread. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/findings/finding.h"

enum xrun_reason {
    XRUN_SLOW,
    XRUN_LOCK,
    XRUN_BLOCKED, /* on anything but a lock */
    XRUN_PREEMPTED,
    XRUN_WOKE_LATE,
    XRUN_STOPPED,
    XRUN_ELSEWHERE,
    XRUN_UNKNOWN,
    XRUN_REASONS,
};

struct sound_report {
    uint32_t quantum, rate; /* the latest; 0 if not known */
    enum jd_scheduling scheduling;
    uint64_t xruns;
    uint64_t xruns_by[XRUN_REASONS]; /* complete only once the analysis has finished */
    uint64_t dropouts_with_xruns;
};

struct dropout {
    int64_t start_ns, end_ns;
    enum xrun_reason reason;
    bool has_xrun;
};

/* A zeroed one is empty. */
struct sound_history {
    ARRAY(int64_t) xruns_ns; /* that have no reason yet */
    ARRAY(struct dropout) dropouts;
    struct quantum_finding quantum;
    struct priority_finding priority;
    int64_t first_ns; /* the cycles just after it are not judged */
    int64_t ordinary_since_ns;
    bool was_real_time;
};

/* Takes an ENTRY_XRUN or ENTRY_SOUND. One from before the range only sets the state. */
void sound_add_entry(struct sound_history *history, struct sound_report *report, const struct entry *entry,
                     bool is_in_range);

/* Takes each late cycle, in order. `cause` is null for one that was only catching up. */
void sound_add_late_cycle(struct sound_history *history, int64_t start_ns, int64_t end_ns, const struct cycle *cycle,
                          const struct cause *cause);

/* Takes a last cycle that never ended. `wait` is where its thread was blocked, or JD_WAIT_NONE if it was running. */
void sound_add_hang(struct sound_history *history, int64_t overdue_ns, enum jd_wait wait);

/* Gives reasons to the xruns that no later dropout can explain. All dropouts up to `time_ns` are in. */
void sound_settle(struct sound_history *history, struct sound_report *report, enum jd_source source, int64_t time_ns);

void sound_find(finding_array *findings, const struct sound_history *history, const struct sound_report *report,
                uint32_t stream, enum jd_source source, bool has_dropouts);

void sound_history_free(struct sound_history *history);
