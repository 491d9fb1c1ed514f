/* The stretches that a program wants profiled. Only the outermost start and stop are recorded. */
#include "client/link.h"

static uint32_t depth;

void jd_profile_start(void) {
    if (!FETCH_ADD(depth, 1))
        jd_core()->tell(JD_RECORD_PROFILE, true, 0);
}

void jd_profile_stop(void) {
    uint32_t before;
    do {
        before = LOAD(depth);
    } while (before && !SWAP_IF(depth, before, before - 1));
    if (before == 1)
        jd_core()->tell(JD_RECORD_PROFILE, false, 0);
}
