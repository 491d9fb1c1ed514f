/* A finding is a fault of the run that no single late frame shows. docs/frames.md has the rules.
 *
 * To add a kind: name it in enum finding_kind, give it a member of the union, push it from analysis_finish, and give it
 * a row of FINDING_WORDS in ui/text/findings.c and one in ui/text/advice_table.c. The text, the JSON and the page then
 * show it. */
#pragma once

#include "analysis/graph/timeline.h"
#include "model/outsider.h"

enum finding_kind {
    FINDING_SLOW,
    FINDING_UNEVEN,
    FINDING_ON_DEMAND,
    FINDING_MACHINE,
    FINDING_RATE,
    FINDING_SCREEN,
    FINDING_PERIODIC,
    FINDING_ONSET,
    FINDING_QUANTUM,
    FINDING_PRIORITY,
    FINDING_KINDS
};

/* What a thread spends a part of each frame on. */
struct frame_cost {
    struct thread_group thread_group; /* its name is null if the cost is not known */
    enum activity activity;
    enum jd_wait wait;
    const struct stack *stack; /* of the program's own function; null if none stands out beyond chance */
    int64_t ns;                /* in a mean frame */
    int64_t earlier_ns;        /* the same while the stream was on time; negative if it was not compared */
};

struct slow_finding {
    int64_t start_ns, end_ns;
    bool is_whole_run;
    bool has_fallen; /* the stream was on time at `wanted_fps` before */
    double fps;
    double wanted_fps; /* 0 if no rate is known */
    int64_t frame_ns;
    struct frame_cost cost;    /* of the presenting thread */
    struct frame_cost awaited; /* of the busy thread that the presenting thread is inferred to wait for */
    struct outsider contender; /* who had the CPU, if the presenting thread's cost is a lack of it */
};

struct uneven_finding {
    int64_t short_ns, long_ns; /* the means of the two sides of a jump */
    uint64_t jumps, frames;
};

struct on_demand_finding {
    uint64_t idle_intervals, intervals;
};

/* Hitches in quick succession count as one here. */
struct machine_finding {
    enum condition condition;
    uint64_t hitches, hitches_with;
    double share_of_time;         /* in which the condition held */
    const char *disk, *disk_user; /* each may be null */
    uint32_t disk_user_pid;       /* 0 if several had that name */
};

struct rate_finding {
    double fps, display_hz;
    double slips_per_second; /* pictures that stay longer or shorter than most, or are skipped */
    int64_t duration_ns;
    bool is_whole_run;
};

struct screen_finding {
    uint64_t count; /* of holdups */
    int64_t lost_ns;
    int64_t worst_start_ns, worst_ns; /* for how long the screen stood still then */
    struct outsider server;           /* in the state that lost most of the time; its name may be null */
    uint64_t count_in_state;
    uint64_t by_gpu, though_ready; /* of the holdups, as far as a log says */
};

/* At least one of the two is not 0. */
struct periodic_finding {
    int64_t period_ns;
    uint64_t period_frames;
    int64_t median_ns; /* of the gaps, whether they are steady or not */
};

enum onset { ONSET_BEGAN, ONSET_QUICKENED, ONSET_LENGTHENED, ONSET_TRIGGERED };

struct onset_finding {
    enum onset how;
    int64_t time_ns;           /* when it began or quickened */
    double factor;             /* by which it quickened */
    int64_t early_ns, late_ns; /* the median loss of its first and last hitches, if it lengthened */
    const char *op;            /* that triggers it */
    uint64_t hitches, hitches_with;
    double share_of_frames; /* that have that op */
};

struct quantum {
    uint32_t samples, rate;
};

struct quantum_finding {
    uint64_t changes;
    int64_t first_ns;
    struct quantum from, to; /* at the first change */
    struct quantum least;
};

/* A sound thread had no real-time priority between these times. Each is 0 for that end of the stream. */
struct priority_finding {
    int64_t lost_ns, gained_ns;
};

struct finding {
    enum finding_kind kind;
    uint32_t stream; /* its id */
    union {
        struct slow_finding slow;
        struct uneven_finding uneven;
        struct on_demand_finding on_demand;
        struct machine_finding machine;
        struct quantum_finding quantum;
        struct priority_finding priority;
        struct rate_finding rate;
        struct screen_finding screen;
        struct periodic_finding periodic;
        struct onset_finding onset;
    };
    uint32_t group; /* the id of the cause that it is about, or 0 */
};

typedef ARRAY(struct finding) finding_array;
