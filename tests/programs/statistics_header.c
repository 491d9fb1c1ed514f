/* Each macro of judder/stats.h, in code that is both C and C++. */
#include <judder.h>

static int64_t level(void *unused) {
    return unused ? 0 : 1;
}

JD_STAT_EXTERN(steps);
JD_COUNTER(steps, "");
JD_GAUGE(queue, "");
JD_MAXIMUM(depth, "");
JD_HISTOGRAM(life, "");
JD_SECONDS(busy, "");
JD_STAT_CALLBACK(heap, level, "");
JD_SECONDS_CALLBACK(collecting, level, "");
JD_COUNTER_IF(0, costly, "");

#if defined(__cplusplus) && defined(JD_DISABLE)
namespace inner {
JD_STAT_EXTERN(nested);
JD_COUNTER(nested, "Declared in a namespace");
inline void count() {
    jd_count(nested, 1);
}
} // namespace inner
#endif

int main(void) {
    uint64_t only_counted = 1;
    JD_TIMED(busy);
    jd_count(steps, only_counted);
    jd_count_if(0, costly, 1);
    jd_gauge_set(queue, 2);
    jd_gauge_add(queue, -1);
    jd_observe(depth, 2);
    jd_observe(life, 3);
    jd_stats_reset("vm");
    jd_stats_remove("vm");
    return jd_stats_print(stdout);
}
