/* What a monitoring system is told beside the tally: counts that never fall, under a bounded number of labels. */
#pragma once

#include "analysis/report.h"

enum { METER_BOUNDS = 17, METER_MAX_STATISTICS = 256, METER_MAX_OUTSIDERS = 32 };

/* The upper ends of the frame-time histogram's buckets, each a little above a common refresh period. */
extern const int64_t METER_BOUNDS_NS[METER_BOUNDS];

struct cause_counts {
    uint64_t late_frames, freezes;
    int64_t lost_ns; /* in those, and in gaps */
};

/* The time lost to one outsider, or to all of its kind that came after the limit. */
struct metered_outsider {
    enum outsider_kind kind;
    const char *name; /* may be "" */
    int64_t lost_ns;
};

/* All the statistics of one name and kind. Sums are added up over the processes; a level is the oldest one's. */
struct metered_statistic {
    const char *key;
    uint32_t kind; /* an enum jd_stat_kind */
    struct jd_reading reading;
    uint32_t process; /* the last that had it */
    bool is_present;  /* in some process, at the last reading */
};

/* A zeroed one is empty. */
struct meter {
    struct cause_counts causes[KINDS];
    ARRAY(struct metered_outsider) outsiders;
    uint64_t buckets[METER_BOUNDS + 1]; /* not cumulative */
    int64_t total_ns;
    ARRAY(struct metered_statistic) statistics;
    uint64_t statistics_left_out;
    struct map last_sums; /* 1 + each, by process and definition */
};

void meter_add_frame(struct meter *meter, const struct frame *frame);
void meter_add_cause(struct meter *meter, const struct hitch *hitch, const struct cause *cause);

/* Takes in what has changed since the last call. */
void meter_read_statistics(struct meter *meter, const struct statistics *statistics);

void meter_free(struct meter *meter);
