/* The binomial test. */
#pragma once

#include <math.h>
#include <stdint.h>

/* The probability of at least `hits` in `trials`, if each has a probability of `share`. */
static inline double binomial_tail(uint64_t hits, uint64_t trials, double share) {
    if (!hits || !(share > 0 && share < 1))
        return 1;
    double sum = 0;
    for (uint64_t count = hits; count <= trials; count++)
        sum += exp(lgamma((double)trials + 1) - lgamma((double)count + 1) - lgamma((double)(trials - count) + 1) +
                   (double)count * log(share) + (double)(trials - count) * log1p(-share));
    return sum;
}
