/* timer_loop WAIT [WORD...]: a thread named servo runs 100 cycles of 5 ms, beside a logger that only naps.
 *
 * WAIT is absolute, remainder, timerfd, epoll, own or nap. With "replan", "lock" or "block", cycles 40, 60 and 80 take
 * 60 ms more in the function of that name. With "draw", the main thread presents meanwhile. With "hang", cycle 90
 * waits for a mutex that the main thread keeps. With "dup2" or "close_range", an eventfd that is always ready takes
 * the number of the timerfd. */
#include <judder.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "loop.h"

enum { CYCLES = 100 };
static const int64_t PERIOD_NS = 5 * MS, OVERRUN_NS = 60 * MS;

static char **words;
static pthread_mutex_t plan = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t handed_over;
static bool is_over;

static bool says(const char *word) {
    for (char **given = words; *given; given++)
        if (!strcmp(*given, word))
            return true;
    return false;
}

static NAMED void replan(void) {
    work_for(OVERRUN_NS);
}

static NAMED void *rebuild_plan(void *unused) {
    pthread_setname_np(pthread_self(), "planner");
    pthread_mutex_lock(&plan);
    pthread_barrier_wait(&handed_over);
    work_for(OVERRUN_NS);
    pthread_mutex_unlock(&plan);
    return unused;
}

static NAMED void read_plan(void) {
    pthread_t planner;
    REQUIRE(!pthread_create(&planner, NULL, rebuild_plan, NULL) && !pthread_detach(planner));
    pthread_barrier_wait(&handed_over);
    pthread_mutex_lock(&plan);
    pthread_mutex_unlock(&plan);
}

static NAMED void block(void) {
    usleep(OVERRUN_NS / 1000);
}

static void *log_lines(void *unused) {
    pthread_setname_np(pthread_self(), "logger");
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, 3 * MS}, NULL);
    return unused;
}

static void wait_until(int64_t due_ns, int timer, int epoll) {
    uint64_t expiries;
    struct epoll_event event;
    struct timespec due = to_timespec(due_ns);
    int64_t left_ns = says("nap") ? PERIOD_NS : due_ns - now_ns();
    struct timespec left = to_timespec(left_ns > 0 ? left_ns : 0);
    if (says("epoll"))
        REQUIRE(epoll_wait(epoll, &event, 1, -1) == 1);
    if (says("epoll") || says("timerfd"))
        REQUIRE(read(timer, &expiries, sizeof expiries) == sizeof expiries);
    else if (says("remainder") || says("nap"))
        nanosleep(&left, NULL);
    else
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static int replace_timer(int timer) {
    if (says("close_range"))
        REQUIRE(!close_range((unsigned)timer, (unsigned)timer, 0));
    int counter = eventfd(CYCLES, EFD_SEMAPHORE);
    return says("dup2") ? dup2(counter, timer) : counter;
}

static void *run_servo(void *unused) {
    pthread_setname_np(pthread_self(), "servo");
    int64_t due_ns = now_ns() + PERIOD_NS;
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), epoll = epoll_create1(0);
    REQUIRE(!timerfd_settime(timer, TFD_TIMER_ABSTIME,
                             &(struct itimerspec){to_timespec(PERIOD_NS), to_timespec(due_ns)}, NULL));
    REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &(struct epoll_event){.events = EPOLLIN}));
    if (says("dup2") || says("close_range"))
        timer = replace_timer(timer);
    for (int cycle = 1; cycle <= CYCLES; cycle++, due_ns += PERIOD_NS) {
        wait_until(due_ns, timer, epoll);
        if (says("own"))
            REQUIRE(!jd_deadline_begin("axis", due_ns, due_ns + PERIOD_NS / 2));
        work_for(cycle % 3 * MS / 5);
        getpgrp(); /* for --frame-at */
        if (cycle >= 40 && cycle <= 80 && cycle % 20 == 0) {
            if (says("replan") || says("lock") || says("block"))
                printf("%lld\n", (long long)now_ns() + OVERRUN_NS / 2);
            says("replan") ? replan() : says("lock") ? read_plan() : says("block") ? block() : (void)0;
        }
        if (cycle == 90 && says("hang"))
            pthread_mutex_lock(&plan);
        if (says("own"))
            jd_deadline_end();
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    return unused;
}

int main(int count, char **given) {
    pthread_t servo, logger;
    words = given + (count > 0);
    pthread_barrier_init(&handed_over, NULL, 2);
    REQUIRE(jd_deadline_begin("axis", 2, 1) < 0);
    if (says("hang"))
        pthread_mutex_lock(&plan);
    REQUIRE(!pthread_create(&logger, NULL, log_lines, NULL) && !pthread_create(&servo, NULL, run_servo, NULL));
    for (int frame = 0; says("draw") && frame <= 20; frame++) {
        usleep(frame ? 10000 : 200000);
        getpgrp();
        jd_frame();
    }
    pthread_join(servo, NULL);
    pthread_join(logger, NULL);
}
