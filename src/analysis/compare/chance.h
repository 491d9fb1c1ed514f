/* Confidence intervals and tests for Poisson counts. A count need not be whole. */
#pragma once

#define NORMAL_95 1.959964

/* `high` may be infinite. */
struct estimate {
    double value, low, high;
};

/* The mean behind a Poisson count, with 95% confidence, by Byar's approximation. */
struct estimate count_estimate(double count);

/* The binomial mid-p value: the probability that over `second` of `first + second` events are of the second kind, plus
 * half the probability of exactly `second`, if each event is of that kind with probability `share`. */
double chance_of_second(double first, double second, double share);

/* The ratio of the second mean to the first. Each bound is wrong with probability `risk`. The two counts must not both
 * be 0. */
struct estimate ratio_estimate(double first, double second, double risk);
