/* The statistics of a recording's processes, and its table of zones. */
#pragma once

#include "analysis/unusual.h"
#include "model/entry.h"

struct statistic {
    struct statistic_entry entry; /* with no kind until it has come */
    uint64_t before;              /* its value when the range began */
    uint64_t increase;            /* in the frames of the range */
};

struct process_statistics {
    struct footprint_entry footprint;
    struct jd_footprint before;
    bool has_increases;
    ARRAY(struct statistic) all; /* by number from 0; once finished, in order, and printed unless removed */
    struct movements movements;
};

/* A zeroed one is empty. */
struct statistics {
    ARRAY(struct process_statistics *) processes; /* once finished, those to print */
    uint64_t processes_left_out;
    struct zone_table zones; /* once finished, those with most self time first */
    unusual_array unusual;   /* once finished */
};

/* The times that an entry's own must lie after, and not after, to count. */
struct statistics_scope {
    int64_t after_ns, until_ns;
    bool is_range;
    bool follows_frames;
};

/* How much a sum has risen between two readings. One that fell was reset. */
static inline uint64_t sum_increase(uint64_t now, uint64_t before) {
    return now >= before ? now - before : now;
}

bool is_about_statistics(enum entry_type type);

/* Takes such an entry, or the ENTRY_END. */
void statistics_add(struct statistics *statistics, const struct entry *entry, const struct statistics_scope *scope);

void statistics_add_frame(struct statistics *statistics, uint32_t process, uint32_t stream, uint64_t number,
                          const struct frame *frame);

/* Gives all that a segment must open with. */
void statistics_to_entries(const struct statistics *statistics, int64_t time_ns, entry_callback *take, void *context);

/* Of a range, only sums are kept: nothing else can be cut at a time. */
void statistics_finish(struct statistics *statistics, bool is_range);

void statistics_free(struct statistics *statistics);
