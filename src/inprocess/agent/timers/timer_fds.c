#include "inprocess/agent/timers/timer_fds.h"

#include <string.h>

#include "inprocess/agent/timers/timer_loops.h"
#include "inprocess/writer/thread.h"

enum { PLACES = 64, MOST_EXPIRIES = 1 << 24, LONGEST_INTERVAL_LOG2 = 36, LATEST_TIME_LOG2 = 62 };

/* The newest for each number modulo PLACES. Threads that share a timerfd may race here, and then find no grid. */
static struct timer {
    int number; /* the descriptor plus 1, or 0 */
    clockid_t clock;
    int64_t next_ns, interval_ns; /* the first expiry that no read has counted, or 0 */
    bool is_polled;
} timers[PLACES];

/* Of the last timerfds that the thread read after polling them. */
static THREAD_LOCAL int polled_numbers[2];

static struct timer *find(int fd) {
    return fd >= 0 && LOAD(timers[fd % PLACES].number) == fd + 1 ? &timers[fd % PLACES] : NULL;
}

static int64_t now_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void jd_timer_fd_created(int fd, clockid_t clock) {
    if (fd >= 0 && (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME))
        timers[fd % PLACES] = (struct timer){fd + 1, .clock = clock};
}

/* A child of vfork has this memory, but closes descriptors of its own. */
void jd_timer_fd_closing(int fd) {
    struct timer *timer = find(fd);
    if (timer && (SYSTEM_CALL(SYS_getpid) == (long)jd_process.pid || LOAD(*jd_process.state) != JD_RECORDING))
        STORE(timer->number, 0);
}

void jd_timer_fds_closing(unsigned first, unsigned last) {
    for (const struct timer *timer = timers; timer < timers + PLACES; timer++) {
        int fd = LOAD(timer->number) - 1;
        if ((unsigned)fd >= first && (unsigned)fd <= last)
            jd_timer_fd_closing(fd);
    }
}

void jd_timer_fd_set(int fd, bool is_absolute, int64_t first_ns, int64_t interval_ns) {
    struct timer *timer = find(fd);
    if (!timer)
        return;
    bool is_armed =
        first_ns && !((uint64_t)first_ns >> LATEST_TIME_LOG2) && !((uint64_t)interval_ns >> LONGEST_INTERVAL_LOG2);
    timer->next_ns = !is_armed ? 0 : is_absolute ? first_ns : now_ns(timer->clock) + first_ns;
    timer->interval_ns = interval_ns;
}

void jd_timer_fd_reading(int fd) {
    struct timer *timer = find(fd);
    if (timer && !timer->is_polled)
        jd_timer_loop_waits((uintptr_t)timer->number);
}

/* One read may count several expiries. If the thread was waiting at the first, it woke late for that one. Otherwise
 * its last cycle overran, and this one is for the latest. */
ssize_t jd_timer_fd_read(int fd, const void *data, ssize_t size) {
    uint64_t expiries;
    struct timer *timer = size == sizeof expiries ? find(fd) : NULL;
    if (!timer || !timer->next_ns)
        return size;
    memcpy(&expiries, data, sizeof expiries);
    int64_t first_ns = timer->next_ns;
    int64_t latest_ns = expiries - 1 < MOST_EXPIRIES ? first_ns + (int64_t)(expiries - 1) * timer->interval_ns : 0;
    timer->next_ns = latest_ns && timer->interval_ns ? latest_ns + timer->interval_ns : 0;
    if (timer->is_polled && polled_numbers[0] != timer->number) {
        polled_numbers[1] = polled_numbers[0];
        polled_numbers[0] = timer->number;
    }
    jd_timer_loop_waits((uintptr_t)timer->number); /* a loop that is behind may find it ready with no wait */
    int64_t woke_ns = now_ns(timer->clock), began_ns = woke_ns - jd_timer_loop_waited_ns();
    int64_t due_ns = began_ns < first_ns ? first_ns : latest_ns;
    if (latest_ns)
        jd_timer_loop_woke(&(struct jd_timer_wait){(uintptr_t)timer->number, false, due_ns, due_ns - began_ns,
                                                   woke_ns > due_ns ? woke_ns - due_ns : 0});
    return size;
}

void jd_timer_fd_polling(void) {
    for (size_t index = 0; index < 2 && polled_numbers[index]; index++)
        jd_timer_loop_waits((uintptr_t)polled_numbers[index]);
}

void jd_timer_fd_ready(int fd) {
    struct timer *timer = find(fd);
    if (timer)
        timer->is_polled = true;
}
