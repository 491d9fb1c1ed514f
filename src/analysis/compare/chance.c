#include "analysis/compare/chance.h"

#include <math.h>

struct estimate count_estimate(double count) {
    double more = count + 1;
    double low = count > 0 ? count * pow(1 - 1 / (9 * count) - NORMAL_95 / (3 * sqrt(count)), 3) : 0;
    double high = more * pow(1 - 1 / (9 * more) + NORMAL_95 / (3 * sqrt(more)), 3);
    return (struct estimate){count, fmax(low, 0), high};
}

/* The regularised incomplete beta function, from its hypergeometric series, whose terms are all positive and fall on
 * the near side of the mean. */
static double beta_below(double a, double b, double x) {
    if (a <= 0 || b <= 0)
        return a <= 0;
    double edge = (a + 1) / (a + b + 2);
    double near_a = x > edge ? b : a;
    double near_x = x > edge ? 1 - x : x;
    double sum = 0;
    double term = 1;
    for (int index = 0; term > sum * 1e-12; index++) {
        sum += term;
        term *= (a + b + index) / (near_a + 1 + index) * near_x;
    }
    double tail = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) * sum / near_a;
    return x > edge ? 1 - tail : tail;
}

double chance_of_second(double first, double second, double share) {
    return (beta_below(second, first + 1, share) + beta_below(second + 1, first, share)) / 2;
}

static double lowest_ratio(double first, double second, double risk) {
    enum { HALVINGS = 40 };
    double low = 0;
    double high = 1;
    for (int step = 0; second > 0 && step < HALVINGS; step++) {
        double share = (low + high) / 2;
        if (chance_of_second(first, second, share) < risk)
            low = share;
        else
            high = share;
    }
    return low / (1 - low);
}

struct estimate ratio_estimate(double first, double second, double risk) {
    double inverse = lowest_ratio(second, first, risk);
    return (struct estimate){first > 0 ? second / first : INFINITY, lowest_ratio(first, second, risk),
                             inverse > 0 ? 1 / inverse : INFINITY};
}
