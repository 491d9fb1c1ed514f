#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bursts.h"
#include "lttng_events.h"

WORK(disabled, lttng_ust_tracepoint(bench, quiet, index, BURST))
WORK(recorded, lttng_ust_tracepoint(bench, busy, index, BURST))

int main(int argc, char **argv) {
    static const struct work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(disabled), ROW(recorded)};
    return RUN_BURSTS(WORKS);
}
