#include "recorder/retain/own_cost.h"

#include <time.h>

#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/symbols/helper.h"
#include "wire/session.h"

void measure_own_cost(struct cost *cost) {
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    cost->recorder_cpu_ns = used.tv_sec * SECOND + used.tv_nsec;
    char status[JD_STATUS_BYTES];
    proc_read(status, sizeof status, "/proc/self/status");
    cost->recorder_peak_bytes = jd_parse_peak_rss(status);

    /* The pages that the helper shares with the recorder are counted in both. */
    struct helper_usage helper = helper_usage();
    bool runs = helper.pid && proc_read(status, sizeof status, "/proc/%d/status", helper.pid);
    uint64_t peak_bytes = runs ? jd_parse_peak_rss(status) : 0;
    cost->recorder_cpu_ns += helper.ended_cpu_ns + (runs ? (int64_t)proc_cpu_ns((uint32_t)helper.pid) : 0);
    cost->recorder_peak_bytes += peak_bytes > helper.ended_peak_bytes ? peak_bytes : helper.ended_peak_bytes;
}
