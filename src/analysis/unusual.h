/* Finds the counters that rose far more in late frames than in those on time. docs/statistics.md gives the rule. */
#pragma once

#include "analysis/frames/judge.h"
#include "base/array.h"
#include "model/statistics.h"

struct unusual_counter {
    uint32_t stream;
    struct statistic_entry statistic;
    uint64_t frames;      /* the hitches in which it stood out */
    uint64_t hitches;     /* all that there was a baseline for */
    uint64_t worst_frame; /* where it rose most */
    double usual, late;   /* its mean increase in a frame on time, and in those hitches */
};

typedef ARRAY(struct unusual_counter) unusual_array;

/* How one process's counters move. A zeroed one is empty. */
struct movements {
    ARRAY(struct increase) recent;
    ARRAY(struct stream_movements) streams;
    uint32_t generations[JD_STAT_CELLS]; /* how often each number has gone to another statistic */
};

/* Increases come in time order, and before the frames that they belong to. `number` is below JD_STAT_CELLS. */
void movements_add(struct movements *movements, int64_t time_ns, uint32_t number, uint64_t amount);
void movements_add_frame(struct movements *movements, uint32_t stream, uint64_t number, const struct frame *frame);

/* The number has gone to another statistic. */
void movements_forget(struct movements *movements, uint32_t number);

/* Adds to `amounts`, by number, the recent increases after `start_ns` and up to `end_ns`. Returns one more than the
 * highest number among them. */
size_t movements_between(const struct movements *movements, int64_t start_ns, int64_t end_ns,
                         double amounts[JD_STAT_CELLS]);

/* Lists the statistic for each stream in which it stood out. */
void movements_list(const struct movements *movements, const struct statistic_entry *statistic, unusual_array *unusual);

void movements_free(struct movements *movements);

/* Those that stood out most often first. */
void unusual_sort(unusual_array *unusual);
