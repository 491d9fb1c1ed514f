/* What the page keeps of one frame, cut down to a bounded size. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/lanes.h"

struct counter_rise {
    uint32_t number, generation; /* as in struct movements */
    double amount;
};

struct detail {
    uint32_t stream, process;
    uint64_t presenter;
    struct hitch frame;
    int64_t work_ns; /* its time outside the wait that paces frames */
    struct lanes lanes;
    size_t threads_left_out, zones_left_out;
    int64_t merged_under_ns; /* spans and steps shorter than this may have been joined; 0 if none were */
    ARRAY(struct part) parts;
    ARRAY(struct counter_rise) counters;
    struct trace_log traces; /* its first lines */
    size_t trace_count;      /* all of them */
    double worth;            /* scratch, while choosing which to keep */
};

struct detail *detail_new(const struct settled_frame *settled);
void detail_free(struct detail *detail);

/* In things that are drawn, each of which takes some 30 bytes of the page. */
size_t detail_size(const struct detail *detail);
