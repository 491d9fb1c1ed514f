/* Wrappers for sleeps. A request is read only after the call has accepted it, since it may be a bad pointer. */
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "inprocess/agent/timers/timer_fds.h"
#include "inprocess/agent/timers/timer_loops.h"
#include "inprocess/agent/waits/waits.h"

enum { LONGEST_SLEEP_LOG2 = 40 };

struct sleep {
    struct jd_waiting waiting;
    uintptr_t site;
    int64_t due_ns; /* of a sleep until a given time that ran its course */
    bool set_idle;
};

/* Sleeps that go through one helper, such as SDL_Delay, share a return address. The depth of the stack differs. */
static void begin_sleep(struct sleep *sleep, const void *return_address) {
    jd_timer_loop_waits((uintptr_t)sleep);
    jd_wait_begin(&sleep->waiting, JD_WAIT_SLEEP, 0);
    struct jd_thread *self = sleep->waiting.self;
    sleep->due_ns = 0;
    sleep->site = (uintptr_t)return_address * 31 + (uintptr_t)sleep;
    sleep->set_idle = self && !self->slot->idle && jd_main_loop_skips_present(&self->main_loop, sleep->site);
    if (sleep->set_idle)
        STORE(self->slot->idle, true);
}

static void tell_timer_loop(const struct sleep *sleep, uint32_t flags, uint64_t value, uint64_t end_ticks) {
    if (!flags || value >> LONGEST_SLEEP_LOG2 || end_ticks < sleep->waiting.start_ticks)
        return;
    int64_t rest_ns = (int64_t)jd_ticks_to_ns(end_ticks - sleep->waiting.start_ticks) - (int64_t)value;
    struct jd_timer_wait wait = {(uintptr_t)sleep, false, sleep->due_ns, rest_ns, (int64_t)value};
    if (flags & JD_WAIT_ASKED)
        wait = (struct jd_timer_wait){(uintptr_t)sleep, true, 0, (int64_t)value, rest_ns > 0 ? rest_ns : 0};
    jd_timer_loop_woke(&wait);
}

static void end_sleep(struct sleep *sleep, uint32_t flags, uint64_t value) {
    uint64_t end_ticks = jd_wait_end(&sleep->waiting, flags, value);
    if (!end_ticks)
        return;
    struct jd_thread *self = sleep->waiting.self;
    if (sleep->set_idle)
        STORE(self->slot->idle, false);
    if (sleep->waiting.outer_kind) /* a driver's sleeps are not the program's */
        return;
    jd_main_loop_add_sleep(&self->main_loop, sleep->site, sleep->waiting.start_ticks, end_ticks);
    tell_timer_loop(sleep, flags, value, end_ticks);
}

#define SLEEP_FOR(call, asked_ns)                                                \
    __extension__({                                                              \
        struct sleep sleep_;                                                     \
        begin_sleep(&sleep_, __builtin_return_address(0));                       \
        __auto_type result = (call);                                             \
        end_sleep(&sleep_, result ? 0 : JD_WAIT_ASKED, result ? 0 : (asked_ns)); \
        result;                                                                  \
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

    struct sleep sleep;
    begin_sleep(&sleep, __builtin_return_address(0));
    int result = next(clock, flags, time, left);
    sleep.due_ns = result ? 0 : (int64_t)to_ns(time, is_time64);
    struct timespec now;
    bool readable =
        clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
    if (sleep.waiting.self && !result && readable && !clock_gettime(clock, &now) &&
        to_ns(&now, false) >= to_ns(time, is_time64))
        end_sleep(&sleep, JD_WAIT_OVERSLEPT, to_ns(&now, false) - to_ns(time, is_time64));
    else
        end_sleep(&sleep, 0, 0);
    return result;
}

WRAP_TIMED(int, clock_nanosleep, __clock_nanosleep_time64,
           (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
           sleep_on_clock(next, is_time64, clock, flags, time, left))

EXPORT int timerfd_create(int clock, int flags) {
    int fd = NEXT(timerfd_create)(clock, flags);
    jd_timer_fd_created(fd, clock);
    return fd;
}

static int timer_was_set(int result, int fd, int flags, const struct itimerspec *times, bool is_time64) {
    if (result)
        return result;
    const void *first = (const char *)times + (is_time64 ? 2 * sizeof(uint64_t) : sizeof(struct timespec));
    jd_timer_fd_set(fd, flags & TFD_TIMER_ABSTIME, (int64_t)to_ns(first, is_time64),
                    (int64_t)to_ns(&times->it_interval, is_time64));
    return 0;
}

WRAP_TIMED(int, timerfd_settime, __timerfd_settime64,
           (int fd, int flags, const struct itimerspec *times, struct itimerspec *old_times),
           timer_was_set(next(fd, flags, times, old_times), fd, flags, times, is_time64))
