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

enum { METER_WAKE_BOUNDS = 9, METER_CYCLE_KINDS = JD_STREAM_OWN + 1 };

extern const int64_t METER_WAKE_BOUNDS_NS[METER_WAKE_BOUNDS];

/* Of all the streams of one kind. */
struct metered_cycles {
    uint64_t cycles, late_cycles;
    uint64_t overruns[KINDS];
    uint64_t wake_buckets[METER_WAKE_BOUNDS + 1]; /* not cumulative */
    int64_t wake_ns, work_ns;
};

/* A zeroed one is empty. */
struct meter {
    struct cause_counts causes[KINDS];
    struct metered_cycles cycles[METER_CYCLE_KINDS]; /* by enum jd_stream_kind; the picture's stays empty */
    ARRAY(struct metered_outsider) outsiders;
    uint64_t buckets[METER_BOUNDS + 1]; /* not cumulative */
    int64_t total_ns;
    ARRAY(struct metered_statistic) statistics;
    uint64_t statistics_left_out;
    struct map last_sums; /* 1 + each, by process and definition */
};

void meter_add_frame(struct meter *meter, const struct stream_report *stream, const struct frame *frame);
void meter_add_cause(struct meter *meter, const struct stream_report *stream, const struct hitch *hitch,
                     const struct cause *cause);

/* Takes in what has changed since the last call. */
void meter_read_statistics(struct meter *meter, const struct statistics *statistics);

void meter_free(struct meter *meter);
