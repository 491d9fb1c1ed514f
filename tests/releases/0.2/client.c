/* A program written against release 0.2, which uses every public name that 0.1's client does not. It must never need a
 * change. Run under a recorder, it presents 90 frames at 50 Hz, marks the late one, and ends 60 cycles, one overrun. */
#include <errno.h>
#include <judder.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define NAMED static __attribute__((noinline))

enum { FRAMES = 91, LATE_FRAME = 40, CYCLES = 60, LATE_CYCLE = 45, PERIOD_NS = 20000000 };

static int64_t two_seconds(void *unused) {
    (void)unused;
    return 2000000000;
}

JD_TRACE_RECORDED(level, "Levels");
JD_SECONDS_CALLBACK(collecting, two_seconds, "Time in the collector");

static int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)1000000000 + now.tv_nsec;
}

static int64_t wait_for_tick(void) {
    int64_t due_ns = (clock_ns(CLOCK_MONOTONIC) / PERIOD_NS + 1) * PERIOD_NS;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due_ns / 1000000000, due_ns % 1000000000}, NULL);
    return due_ns;
}

NAMED void build_level(void) {
    JD_ZONE("level");
    for (int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 3 * (int64_t)PERIOD_NS;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (volatile int step = 0; step < 100000; step++)
            continue;
    jd_trace(level, "built level %d", 2);
}

NAMED void read_sensor(void) {
    CHECK(!nanosleep(&(struct timespec){0, 3L * PERIOD_NS}, NULL));
}

static void play(void) {
    CHECK(!jd_set_refresh(NULL, 1e9 / PERIOD_NS));
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == LATE_FRAME)
            build_level();
        if (frame == LATE_FRAME + 10)
            jd_mark("at the door");
        wait_for_tick();
        jd_frame();
    }
    CHECK(!jd_set_moving(NULL, 0));
}

static void steer(void) {
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        int64_t due_ns = wait_for_tick();
        CHECK(!jd_deadline_begin("motor", due_ns, due_ns + PERIOD_NS));
        if (cycle == LATE_CYCLE)
            read_sensor();
        jd_deadline_end();
    }
}

static void use_statistics(void) {
    struct jd_stat forks;
    double value;
    CHECK(!jd_stats_get("collecting", &value) && value == 2);
    CHECK(!jd_stat_define(&forks, JD_STAT_COUNTER, "vm", "forks", "Forks"));
    jd_stat_add(&forks, 3);
    CHECK(!jd_stats_reset("vm") && !jd_stats_get("vm.forks", &value) && value == 0);
    CHECK(!jd_stats_remove("vm") && jd_stats_get("vm.forks", &value) < 0 && jd_stats_remove(NULL) == -EINVAL);
}

int main(void) {
    play();
    steer();
    use_statistics();
    return 0;
}
