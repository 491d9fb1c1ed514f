/* Cycles that a program announces itself. */
#include <errno.h>

#include "inprocess/client/link.h"
#include "inprocess/client/sticky.h"

enum { LATEST_TIME_LOG2 = 61 };

static THREAD_LOCAL uint32_t open_key;

int jd_deadline_begin(const char *stream, int64_t due_ns, int64_t deadline_ns) {
    if (due_ns < 0 || deadline_ns <= due_ns || deadline_ns >> LATEST_TIME_LOG2)
        return -EINVAL;
    jd_resend_sticky_records();
    open_key = jd_stream_key(stream);
    if (!open_key && stream && *stream)
        return 0; /* nothing is being recorded, or the loss of the name has been counted */
    int64_t allowed_ns = deadline_ns - (due_ns ? due_ns : (int64_t)jd_monotonic_ns());
    jd_core()->cycle_begin(&(struct jd_cycle){JD_SOURCE_CYCLE, open_key, due_ns, deadline_ns, allowed_ns, 0});
    return 0;
}

void jd_deadline_end(void) {
    jd_core()->cycle_end(JD_SOURCE_CYCLE, open_key, 0, 0);
}
