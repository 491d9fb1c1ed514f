/* Wrappers for sleeps. A request is read only after the call has accepted it, since it may be a bad pointer. */
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "inprocess/agent/waits/waits.h"

#define SLEEP_FOR(call, asked_ns)                                                   \
    __extension__({                                                                 \
        struct jd_waiting waiting;                                                  \
        jd_wait_begin(&waiting, JD_WAIT_SLEEP, 0);                                  \
        __auto_type result = (call);                                                \
        jd_wait_end(&waiting, result ? 0 : JD_WAIT_ASKED, result ? 0 : (asked_ns)); \
        result;                                                                     \
    })

/* On a 32-bit processor, a 64-bit time has 64 bits of seconds, 32 of nanoseconds and 32 of padding. */
static uint64_t to_ns(const struct timespec *time, bool is_time64) {
    if (is_time64) {
        struct {
            uint64_t seconds;
            uint32_t nanoseconds, padding;
        } wide;
        __builtin_memcpy(&wide, time, sizeof wide);
        return wide.seconds * 1000000000u + wide.nanoseconds;
    }
    return (uint64_t)time->tv_sec * 1000000000u + (uint64_t)time->tv_nsec;
}

WRAP_TIMED(int, nanosleep, __nanosleep64, (const struct timespec *length, struct timespec *left),
           SLEEP_FOR(next(length, left), to_ns(length, is_time64)))

WRAP_TIMED(int, thrd_sleep, __thrd_sleep64, (const struct timespec *length, struct timespec *left),
           SLEEP_FOR(next(length, left), to_ns(length, is_time64)))

EXPORT int usleep(useconds_t microseconds) {
    return SLEEP_FOR(NEXT(usleep)(microseconds), microseconds * UINT64_C(1000));
}

EXPORT unsigned sleep(unsigned seconds) {
    return SLEEP_FOR(NEXT(sleep)(seconds), seconds * UINT64_C(1000000000));
}

static inline __attribute__((always_inline)) int sleep_on_clock(__typeof__(&clock_nanosleep) next, bool is_time64,
                                                                clockid_t clock, int flags, const struct timespec *time,
                                                                struct timespec *left) {
    if (!(flags & TIMER_ABSTIME))
        return SLEEP_FOR(next(clock, flags, time, left), to_ns(time, is_time64));

    struct jd_waiting waiting;
    jd_wait_begin(&waiting, JD_WAIT_SLEEP, 0);
    int result = next(clock, flags, time, left);
    struct timespec now;
    bool readable =
        clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    if (waiting.self && !result && readable && !clock_gettime(clock, &now) &&
        to_ns(&now, false) >= to_ns(time, is_time64))
        jd_wait_end(&waiting, JD_WAIT_OVERSLEPT, to_ns(&now, false) - to_ns(time, is_time64));
    else
        jd_wait_end(&waiting, 0, 0);
    return result;
}

WRAP_TIMED(int, clock_nanosleep, __clock_nanosleep_time64,
           (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
           sleep_on_clock(next, is_time64, clock, flags, time, left))
