/* A million frames in half a minute, each with a trace line. Every 5,000th sleeps. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

JD_TRACE_RECORDED(step, "Each frame");

int main(void) {
    for (int frame = 0; frame <= 1000000; frame++) {
        work_for(MS / 50);
        jd_trace(step, "frame %d", frame);
        if (frame % 5000 == 4999) {
            JD_ZONE("nap");
            usleep(30000);
        }
        jd_frame();
    }
    return 0;
}
