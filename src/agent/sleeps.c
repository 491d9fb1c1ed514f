/* Wrappers for sleeps. A request is read only after the call has accepted it, since it may be a bad pointer. */
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "agent/waits.h"

#define SLEEP_FOR(call, asked_ns)                                                   \
    __extension__({                                                                 \
        struct jd_waiting waiting;                                                  \
        jd_wait_begin(&waiting, JD_WAIT_SLEEP, 0);                                  \
        __auto_type result = (call);                                                \
        jd_wait_end(&waiting, result ? 0 : JD_WAIT_ASKED, result ? 0 : (asked_ns)); \
        result;                                                                     \
    })

static uint64_t to_ns(const struct timespec *time) {
    return (uint64_t)time->tv_sec * 1000000000u + (uint64_t)time->tv_nsec;
}

EXPORT int nanosleep(const struct timespec *length, struct timespec *left) {
    return SLEEP_FOR(NEXT(nanosleep)(length, left), to_ns(length));
}

EXPORT int thrd_sleep(const struct timespec *length, struct timespec *left) {
    return SLEEP_FOR(NEXT(thrd_sleep)(length, left), to_ns(length));
}

EXPORT int usleep(useconds_t microseconds) {
    return SLEEP_FOR(NEXT(usleep)(microseconds), microseconds * UINT64_C(1000));
}

EXPORT unsigned sleep(unsigned seconds) {
    return SLEEP_FOR(NEXT(sleep)(seconds), seconds * UINT64_C(1000000000));
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (!(flags & TIMER_ABSTIME))
        return SLEEP_FOR(NEXT(clock_nanosleep)(clock, flags, time, left), to_ns(time));

    struct jd_waiting waiting;
    jd_wait_begin(&waiting, JD_WAIT_SLEEP, 0);
    int result = NEXT(clock_nanosleep)(clock, flags, time, left);
    struct timespec now;
    bool readable =
        clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    if (waiting.self && !result && readable && !clock_gettime(clock, &now) && to_ns(&now) >= to_ns(time))
        jd_wait_end(&waiting, JD_WAIT_OVERSLEPT, to_ns(&now) - to_ns(time));
    else
        jd_wait_end(&waiting, 0, 0);
    return result;
}
