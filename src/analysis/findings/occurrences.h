/* When the hitches of one cause came, in bounded memory. */
#pragma once

#include "analysis/cause/groups.h"
#include "analysis/cause/loading.h"

enum { MAX_FRAME_OPS = 4, MAX_COUNTED_OPS = 8 };

/* The names of a frame's first ops. The rest are null. */
struct op_names {
    const char *names[MAX_FRAME_OPS];
};

struct occurrence {
    uint64_t frame; /* its number */
    int64_t start_ns, end_ns;
    int64_t lost_ns;    /* this cause's share */
    uint64_t followers; /* later cycles that were late only because this one was */
};

typedef ARRAY(struct occurrence) occurrence_array;

enum phase { PHASE_PLAY, PHASE_START_UP, PHASE_LEVEL_LOAD, PHASES };

struct op_count {
    const char *name;
    uint64_t hitches;
};

/* A zeroed one is empty. All but `sums` leave loading out, and the arrays are in no order. */
struct occurrences {
    struct hitch_sum sums[PHASES];
    occurrence_array latest;
    occurrence_array sample; /* every nth of the whole run */
    uint64_t in_play;        /* without their followers */
    uint8_t thinnings;       /* n is 2 to this power */
    struct op_count ops[MAX_COUNTED_OPS];
};

/* Each frame must be added once. */
void occurrences_add(struct occurrences *occurrences, struct occurrence occurrence, enum phase phase,
                     const struct op_names *ops);

/* Sets the group's `play` and `loading`. */
void occurrences_sum_up(const struct occurrences *occurrences, struct group *group, const struct start_up *start_up);

void occurrences_sort(occurrence_array *occurrences);
void occurrences_free(struct occurrences *occurrences);
