#include "recorder/retain/own_cost.h"

#include <time.h>

#include "base/units.h"
#include "recorder/launch/proc.h"
#include "wire/session.h"

void measure_own_cost(struct cost *cost) {
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    cost->recorder_cpu_ns = used.tv_sec * SECOND + used.tv_nsec;
    char status[JD_STATUS_BYTES];
    proc_read(status, sizeof status, "/proc/self/status");
    cost->recorder_peak_bytes = jd_parse_peak_rss(status);
}
