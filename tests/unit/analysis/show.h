/* A simulated program, and what a judge makes of it. */
#pragma once

#include "analysis/frames/totals.h"

/* A zeroed one has no presents yet, and begins at time 0. */
struct show {
    uint64_t seed;
    double now_ns;    /* when the last present was meant to return */
    double jitter_ns; /* each present returns up to this much later */
    double given_hz;
    enum jd_source source;
    bool has_no_vsync;
    uint32_t hold; /* 0 stands for 1 */
    ARRAY(struct present) presents;

    /* Set by show_judge */
    ARRAY(struct frame) frames; /* without their ops */
    ARRAY(int64_t) delays_ns;   /* from each frame to its verdict, in stream time */
    struct totals totals;
    struct rate rate;
    int64_t clock_ns;
};

double show_random(struct show *show, double low, double high);

/* Adds a moving present. The result may be changed until the next is added. */
struct present *show_after(struct show *show, double interval_ns);

/* Adds presents that are on time for the hold. */
void show_smooth(struct show *show, double hz, double seconds);

/* Judges all the presents afresh. With a `tick_ns`, judge_advance is called that often in the first 6 s of each wait.
 */
void show_judge(struct show *show, int64_t tick_ns);

void show_free(struct show *show);
