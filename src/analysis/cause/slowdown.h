/* Tells a CPU that ran slower from a function that grew: with a slower CPU, all functions grow by one factor. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* Set the first three members, zero the rest, and add each callee of the frame loop. */
struct slowdown_test {
    double usual_ns, late_ns; /* of the whole loop */
    double noise_ns;          /* by how much a callee's time may be off */
    double covered_ns;        /* the usual time of the callees that fit */
    int callees;
    bool is_refuted;
};

static inline void slowdown_add(struct slowdown_test *test, double usual_ns, double late_ns) {
    double expected_ns = test->usual_ns > 0 ? usual_ns * test->late_ns / test->usual_ns : 0;
    double growth_ns = expected_ns - usual_ns;
    bool fits = fabs(late_ns - expected_ns) <= fmax(test->noise_ns, growth_ns / 3);
    test->is_refuted |= !fits;
    /* A callee that would fit just as well if it had not grown is no evidence. */
    if (fits && growth_ns > 1.5 * test->noise_ns) {
        test->covered_ns += usual_ns;
        test->callees++;
    }
}

/* 0 unless several callees grew alike, and hold most of the usual time. */
static inline float slowdown_factor(const struct slowdown_test *test) {
    bool holds = !test->is_refuted && test->callees >= 2 && test->covered_ns >= 0.75 * test->usual_ns &&
                 test->late_ns >= 1.15 * test->usual_ns;
    return holds ? (float)(test->late_ns / test->usual_ns) : 0;
}
