/* What chance alone does to counts of independent events. A count need not be whole. */
#pragma once

#define NORMAL_95 1.959964

/* `high` may be infinite. */
struct estimate {
    double value, low, high;
};

/* The mean behind a Poisson count, with 95% confidence, by Byar's approximation. */
struct estimate count_estimate(double count);

/* The mid-p value: the chance that so many of `first + second` events are of the second kind, if each is with
 * probability `share`. */
double chance_of_second(double first, double second, double share);

/* The ratio of the second mean to the first. Each bound is wrong with probability `risk`. The two counts must not both
 * be 0. */
struct estimate ratio_estimate(double first, double second, double risk);
