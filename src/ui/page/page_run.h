/* What the page needs beside the report, collected while a file is read: all frame times, and some frames' detail. */
#pragma once

#include "ui/page/detail.h"
#include "ui/page/page_series.h"

/* Cycles have a limit of their own, so that a fast loop cannot crowd out the picture. */
enum { PAGE_MOST_FRAMES = 4000000, PAGE_MOST_CYCLES = 2000000, PAGE_MOST_POINTS = 1000000, PAGE_MOST_DETAILS = 500 };

typedef ARRAY(struct detail *) detail_array;

struct page_stream {
    byte_array frames; /* as web/frames.js reads them */
    uint64_t frame_count, frames_left_out;
    int64_t start_ns;
    int64_t end_us, interval_us, expected_us; /* of the last frame */
    uint64_t number;
    struct page_series series[SERIES_KINDS];

    detail_array on_time; /* every 2^on_time_halvings-th on-time frame that has detail */
    uint64_t on_time_seen;
    unsigned on_time_halvings;
};

/* A zeroed run is empty. */
struct page_run {
    const char *name;
    const struct report *report;
    struct map streams; /* by id */
    uint64_t frame_count, cycle_count;
    uint64_t point_count; /* in the series that come from entries */
    int64_t from_ns;      /* points before this time are out of range */
    bool has_start;       /* so `from_ns` is known */
    detail_array hitches; /* and the frame that was asked for */
    size_t hitches_size;
    double least_worth; /* a hitch that lost no more than this many ns would not be kept */

    struct analysis_options inner; /* whose on_frame and on_entry are called too */
};

/* Makes an analysis with these options feed the run. */
void page_run_begin(struct page_run *run, struct analysis_options *options);

/* The run keeps the report and the name of its file. */
void page_run_finish(struct page_run *run, const struct report *report, const char *name);
void page_run_free(struct page_run *run);

/* The on-time frame that is nearest to the rest of the sample in length and work; null if none has detail. */
const struct detail *typical_frame(const struct page_stream *stream);
