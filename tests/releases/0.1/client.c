/* A program written against release 0.1, which uses every public name. It must never need a change. Run under a
 * recorder, it presents 91 frames at 50 Hz, of which one waits for a loader and one freezes in a collection. */
#include <errno.h>
#include <judder.h>
#include <judder/runtime.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define NAMED static __attribute__((noinline))

/* What a binary that was built with that release has fixed in it. */
_Static_assert(offsetof(struct jd_frame_info, fiber) == 44 + sizeof(void *) || sizeof(void *) == 4, "");
_Static_assert(offsetof(struct jd_totals, refresh_hz) == 96 && offsetof(struct jd_site, name) == 8, "");
_Static_assert(JD_FRAME_STATIC == 1 && JD_FRAME_DROPPED == 2 && JD_ROLE_MAIN == 1 && JD_ROLE_PRESENTER == 2, "");
_Static_assert(JD_STATE_OFF == 0 && JD_STATE_RUN == 1 && JD_STATE_CORE == 2 && JD_STATE_HOST == 3, "");
_Static_assert(JD_STATE_SLEEP == 4 && JD_STATE_WAIT_SYNC == 5 && JD_STATE_WAIT_CV == 6, "");
_Static_assert(JD_STATE_WAIT_LOCK == 7 && JD_STATE_WAIT_ADDR == 8, "");
_Static_assert(JD_STAT_COUNTER == 1 && JD_STAT_SECONDS == 2 && JD_STAT_GAUGE == 3 && JD_STAT_MAXIMUM == 4, "");
_Static_assert(JD_STAT_HISTOGRAM == 5 && JD_STATS_LINE == 0 && JD_STATS_JSON == 1, "");
_Static_assert(JD_CALLS_COUNTED == 0 && JD_CALLS_BEFORE_START == 1 && JD_CALLS_NOT_INSTRUMENTED == 2, "");
_Static_assert(JD_BLOCK_BYTES_ == 16368 && offsetof(struct jd_block_, bytes) == 16 && JD_ONLY_RECORDED_ == 1, "");
_Static_assert(JD_RECORD_ZONE_BEGIN_ == 1 && JD_RECORD_ZONE_END_ == 2 && JD_RECORD_TRACE_ == 27, "");

enum { FRAMES = 91, LATE_FRAME = 40, FROZEN_FRAME = 70, PERIOD_NS = 20000000, JOB = 1, HELPER = 2 };

static int64_t seven(void *context) {
    return context ? *(const int64_t *)context : 7;
}

JD_TRACE_EXTERN(net);
JD_TRACE(wire, "Bytes");
JD_TRACE_RECORDED(net, "Connections");
JD_TWEAK(every, 10, "A line every so many frames");

JD_STAT_EXTERN(steps);
JD_COUNTER(steps, "Steps");
JD_COUNTER_IF(1, probes, "Probes");
JD_STAT_IF(0, JD_STAT_GAUGE, unused, "Compiled out");
JD_SECONDS(loading, "Time in the loader");
JD_GAUGE(level, "A level");
JD_MAXIMUM(longest, "A maximum");
JD_HISTOGRAM(sizes, "A histogram");
JD_STAT_CALLBACK(called_back, seven, "From a callback");

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t cache_locked;
static int handled_lines;

static int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)1000000000 + now.tv_nsec;
}

static void wait_for_refresh(void *unused) {
    int64_t due_ns = (clock_ns(CLOCK_MONOTONIC) / PERIOD_NS + 1) * PERIOD_NS;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due_ns / 1000000000, due_ns % 1000000000},
                    unused);
}

NAMED void compute(int64_t ns) {
    for (int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns; clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (volatile int step = 0; step < 10000; step++)
            continue;
}

NAMED void *load_level(void *unused) {
    JD_TIMED(loading);
    pthread_setname_np(pthread_self(), "loader");
    pthread_mutex_lock(&cache_lock);
    sem_post(&cache_locked);
    compute(3 * (int64_t)PERIOD_NS);
    pthread_mutex_unlock(&cache_lock);
    return unused;
}

NAMED void enter_level(void) {
    JD_ZONE("level");
    pthread_t loader;
    jd_op("load", 4096);
    CHECK(!sem_init(&cache_locked, 0, 0) && !pthread_create(&loader, NULL, load_level, NULL));
    sem_wait(&cache_locked);
    pthread_mutex_lock(&cache_lock);
    pthread_mutex_unlock(&cache_lock);
    pthread_join(loader, NULL);
}

NAMED void collect(void) {
    jd_runtime_enter(jd_runtime_function("sweep", "heap.script", 3));
    jd_runtime_line(5);
    jd_pause_begin_generation("gc", 2);
    nanosleep(&(struct timespec){0, 400000000}, NULL);
    jd_pause_end();
    jd_runtime_exit();
}

static void play(void) {
    static struct jd_site update = {0, __LINE__, "update", __FILE__};
    static struct jd_site tick = {0, 1, "tick", "game.script"};
    CHECK(!jd_set_refresh(NULL, 1e9 / PERIOD_NS) && !jd_set_moving(NULL, 1) && !jd_set_fact("panel", "128x64"));
    for (int frame = 0; frame < FRAMES; frame++) {
        jd_zone_begin(&update);
        jd_count(steps, 2);
        jd_profile_count_call(&tick);
        jd_op("unneeded", 1);
        jd_op_withdraw("unneeded");
        if (frame % jd_value(every) == 0)
            jd_trace(net, "frame %d to %s at %.1f", frame, "host", 1.5);
        if (frame == LATE_FRAME)
            enter_level();
        if (frame == FROZEN_FRAME)
            collect();
        jd_zone_end(&update);
        wait_for_refresh(NULL);
        jd_frame();
    }
    struct jd_totals totals = {.size = sizeof totals};
    CHECK(!jd_set_moving(NULL, 0) && !jd_get_totals(NULL, &totals) && totals.frames == FRAMES - 1);
    CHECK(totals.freezes + totals.gaps >= 1 && jd_start_recorder(NULL) == -EALREADY);
}

static void use_video_and_fibers(void) {
    jd_fiber_name(JOB, "job", 1, JD_ROLE_MAIN | JD_ROLE_PRESENTER);
    jd_fiber_state(JOB, jd_fiber_declare_state("mesh", 1));
    jd_fiber_state(HELPER, JD_STATE_RUN);
    jd_fiber_wake(JOB, HELPER);
    jd_fiber_end(HELPER);
    jd_fiber_state(JOB, JD_STATE_RUN);
    for (uint32_t flags = 0; flags <= JD_FRAME_DROPPED; flags++)
        CHECK(!jd_frame_with(&(struct jd_frame_info){sizeof(struct jd_frame_info), flags, "video", 0,
                                                     clock_ns(CLOCK_MONOTONIC), 1000, 2000, 1, JOB}));
    jd_fiber_frame(JOB);
    jd_pause_begin("compact");
    jd_pause_end();
    double hz;
    int result = jd_measure_refresh(wait_for_refresh, NULL, 0.01, &hz);
    CHECK(result == 0 || result == -EAGAIN);
}

static void use_runtime(void) {
    uint32_t function = jd_runtime_function("think", "game.script", 9);
    struct jd_coroutine *coroutine = jd_coroutine_new();
    jd_runtime_hide(NULL);
    CHECK(!jd_coroutine_switch(coroutine, NULL));
    jd_runtime_enter_at(function, &function);
    jd_runtime_tail_call(function);
    CHECK(jd_runtime_depth() == 1);
    jd_runtime_unwind(0);
    jd_coroutine_free(coroutine);
}

static void handle(const struct jd_trace_line *line) {
    handled_lines += line->size >= sizeof *line && line->line && line->file && line->function && line->message &&
                     strcmp(line->name, "wire") == 0;
}

static void use_traces(void) {
    struct timespec moment = {1, 2};
    jd_traces_set_handler(handle);
    CHECK(!jd_trace_on(wire) && !jd_traces_set("wire:trace_stdlog") && jd_traces_set("wire=x") == -EINVAL);
    jd_trace(wire, "%d of %d", 1, 2);
    jd_trace_hex(wire, "\x01\xFF", 2);
    jd_trace_fields(wire, struct timespec, &moment, tv_sec, tv_nsec);
    CHECK(handled_lines == 4);
}

static void use_statistics(void) {
    struct jd_stat forks;
    int64_t whole = 9;
    double value;
    CHECK(!jd_stat_define(&forks, JD_STAT_COUNTER, "vm", "forks", "Forks"));
    jd_stat_add(&forks, 1);
    jd_stat_record(&forks, 2);
    jd_count_if(1, probes, 5);
    jd_gauge_set(level, 3);
    jd_gauge_add(level, -1);
    jd_stat_set(JD_STAT(level), 4);
    jd_observe(longest, 8);
    jd_observe(sizes, 6);
    { JD_STAT_TIMED(JD_STAT(loading)); }
    jd_stat_set_callback(JD_STAT(called_back), seven, &whole);
    CHECK(!jd_stats_get("called_back", &value) && value == 9);
    jd_stat_set_callback(JD_STAT(called_back), NULL, NULL);
    CHECK(!jd_stats_get_integer("steps", &whole) && whole == 2 * FRAMES);
    CHECK(!jd_stats_print(stdout) && !jd_stats_write(stdout, "vm", JD_STATS_JSON));
}

static void read_profile(void) {
    struct jd_profile *profile;
    CHECK(jd_profile_is_active() && jd_profile_reset() == -EBUSY && !jd_profile_stop() && !jd_profile_read(&profile));
    const struct jd_profile_function *tick = jd_profile_find(profile, "tick");
    CHECK(tick && tick->calls == FRAMES && tick->calls_status == JD_CALLS_COUNTED && profile->wall_ns > 0);
    jd_profile_free(profile);
    CHECK(!jd_profile_print(stdout));
}

int main(void) {
    CHECK(!jd_profile_set_rate(250) && jd_profile_rate() <= 250 && !jd_profile_start());
    play();
    use_video_and_fibers();
    use_runtime();
    use_traces();
    use_statistics();
    read_profile();
    return 0;
}
