#include <judder.h>

#include "bursts.h"

JD_TRACE(quiet, "Stays off");
JD_TRACE_RECORDED(busy, "Is recorded");

WORK(disabled, jd_trace(quiet, "%d of %d", index, BURST))
WORK(recorded, jd_trace(busy, "%d of %d", index, BURST))
WORK(zone, JD_ZONE("zone"))

int main(int argc, char **argv) {
    static const struct work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(disabled), ROW(recorded), ROW(zone)};
    return RUN_BURSTS(WORKS);
}
