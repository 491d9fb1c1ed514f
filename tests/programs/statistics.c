/* Every kind of statistic, with values that can be worked out by hand.   statistics SCENE */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <judder.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef THREADS
#define THREADS 300 /* more than there are shards */
#endif

#define CHEAP_COUNTERS 1
#define COSTLY_COUNTERS 0

static int64_t answer(void *unused) {
    return unused ? 0 : 42;
}

JD_COUNTER(steps, "Steps taken");
JD_COUNTER(never, "Stays at zero");
JD_SECONDS(compiling, "Time in the compiler");
JD_GAUGE(queue, "Items waiting");
JD_MAXIMUM(depth, "Deepest stack");
JD_HISTOGRAM(life, "Lifetimes");
JD_STAT_CALLBACK(heap, answer, "Comes from a callback");
JD_COUNTER_IF(CHEAP_COUNTERS, cheap, "Compiled in");
JD_COUNTER_IF(COSTLY_COUNTERS, costly, "Compiled out");

static int64_t integer(const char *key) {
    int64_t value;
    int result = jd_stats_get_integer(key, &value);
    assert(!result);
    return value;
}

static void kinds(void) {
    int evaluated = 0;
    errno = EDOM;
    jd_count(steps, 3);
    jd_count(compiling, 1999999600);
    jd_gauge_add(queue, 100);
    jd_gauge_set(queue, 5);
    jd_gauge_add(queue, -7);
    jd_observe(depth, 9);
    jd_observe(depth, 4);
    jd_observe(life, 1);
    jd_observe(life, 1023);
    jd_observe(life, 5000);
    jd_count_if(CHEAP_COUNTERS, cheap, 1);
    jd_count_if(COSTLY_COUNTERS, costly, ++evaluated);
    double value;
    assert(!jd_stats_get("life_mean", &value) && value == 2008);
    assert(!jd_stats_get("queue", &value) && value == -2);
    assert(jd_stats_get("life", &value) == -ENOENT && jd_stats_get("costly", &value) == -ENOENT);
    assert(integer("heap") == 42 && integer("peak_rss") > 0 && !evaluated);
    jd_stats_write(stdout, NULL, JD_STATS_JSON);
    assert(errno == EDOM);
}

static void large_values(void) {
    jd_observe(life, 2047);
    assert(integer("life_median") == 1024 && integer("life_max") == 2047);
    for (int index = 0; index < 3; index++)
        jd_observe(life, UINT64_MAX);
    jd_count(steps, UINT64_MAX);
}

static void timer(void) {
    JD_TIMED(compiling);
    usleep(20000);
}

static pthread_barrier_t all_alive;
static pthread_key_t late_key;

static void count_late(void *unused) {
    jd_count(steps, unused != NULL);
}

static void *count(void *number) {
    pthread_setspecific(late_key, &late_key);
    jd_gauge_add(queue, 2);
    pthread_barrier_wait(&all_alive);
    struct jd_stat own;
    assert(!jd_stat_define(&own, JD_STAT_COUNTER, NULL, "workers", NULL) && integer("heap") == 42);
    jd_stat_add(&own, 1);
    for (uint64_t index = 0; index < 1000; index++) {
        jd_count(steps, 1);
        jd_observe(life, index);
        jd_observe(depth, index + (uintptr_t)number);
    }
    jd_gauge_add(queue, -1);
    return NULL;
}

/* The second wave takes over the shards of the first. */
static void threads(void) {
    pthread_t all[THREADS];
    pthread_key_create(&late_key, count_late);
    pthread_barrier_init(&all_alive, NULL, THREADS);
    for (int wave = 0; wave < 2; wave++) {
        for (uintptr_t index = 0; index < THREADS; index++)
            if (pthread_create(&all[index], NULL, count, (void *)index))
                abort();
        int64_t before = 0;
        for (int index = 0; index < THREADS; index++) {
            int64_t now = integer("steps");
            assert(now >= before && (index % 100 || integer("life_max") < 1000));
            before = now;
            pthread_join(all[index], NULL);
        }
    }
}

static volatile sig_atomic_t handled;

static void on_signal(int number) {
    jd_count(steps, 1);
    handled = handled + (number == SIGALRM);
}

static void signals(void) {
    timer_t alarms;
    int64_t counted = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    timer_create(CLOCK_MONOTONIC, NULL, &alarms);
    timer_settime(alarms, 0, &(struct itimerspec){{0, 100000}, {0, 1}}, NULL);
    for (; handled < 300; counted++)
        jd_count(steps, 1);
    signal(SIGALRM, SIG_IGN);
    assert(integer("steps") == counted + handled);
}

static void sets(void) {
    struct jd_stat first, second, again, refused;
    assert(!jd_stat_define(&first, JD_STAT_COUNTER, "vm", "calls", NULL));
    assert(!jd_stat_define(&second, JD_STAT_COUNTER, "vm2", "calls", NULL));
    assert(!jd_stat_define(&again, JD_STAT_COUNTER, "vm", "calls", NULL));
    assert(jd_stat_define(&refused, JD_STAT_GAUGE, "vm", "calls", NULL) == -EEXIST);
    assert(jd_stat_define(&refused, JD_STAT_GAUGE, NULL, "wall", NULL) == -EEXIST);
    assert(jd_stat_define(&refused, JD_STAT_GAUGE, NULL, "a b=\033[2J", NULL) == -EINVAL);
    jd_stat_add(&first, 1);
    jd_stat_add(&second, 10);
    jd_stat_add(&again, 100);
    jd_stat_add(&refused, 1000);
    jd_stats_write(stdout, "vm", JD_STATS_LINE);
    jd_stats_write(stdout, "absent", JD_STATS_JSON);
}

static int define_until_full(enum jd_stat_kind kind) {
    struct jd_stat stat;
    for (int defined = 0;; defined++) {
        char name[32];
        snprintf(name, sizeof name, "n%d_%d", kind, defined);
        if (jd_stat_define(&stat, kind, NULL, name, NULL) == -ENOSPC)
            return defined;
        jd_stat_add(&stat, 1);
    }
}

static void limits(void) {
    assert(define_until_full(JD_STAT_HISTOGRAM) == 63);
    assert(define_until_full(JD_STAT_COUNTER) == 511 - 63 - 8);
}

static void plug_ins(void) {
    for (int round = 0; round < 3; round++) {
        void *plug_in = dlopen("./plug_in.so", RTLD_NOW);
        assert(plug_in && integer("plug_in_level") == 7);
        dlclose(plug_in);
        assert(!dlopen("./plug_in.so", RTLD_NOW | RTLD_NOLOAD));
    }
}

static void forks(void) {
    jd_count(steps, 5);
    jd_observe(life, 8);
    jd_gauge_set(queue, 3);
    if (!fork()) {
        jd_count(steps, 100);
        jd_observe(life, 2);
        return;
    }
    wait(NULL);
    jd_count(steps, 1);
}

static void crash(void) {
    threads();
    raise(SIGKILL);
}

/* Writes over the table of names, which lies before the shards, and over its own shard. */
static void scribble(void) {
    enum { BEFORE_BYTES = 56 << 10, SHEET_BYTES = 4096 };
    jd_count(steps, 1);
    memset((char *)jd_thread_cells_ - BEFORE_BYTES + 64, '\033', BEFORE_BYTES + SHEET_BYTES - 64);
    jd_observe(life, 1);
}

static void until_told(void) {
    jd_count(steps, 7);
    puts("ready");
    fflush(stdout);
    getchar();
    jd_count(steps, 1);
}

/* The frames' times are given, so their verdicts are the same on any machine. Every 50th is late. */
static void present_frames(int frames, bool with_noise) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t time_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
    jd_set_refresh(NULL, 100);
    for (int frame = 0; frame <= frames; frame++) {
        bool is_late = frame % 50 == 49;
        JD_ZONE("frame");
        for (int index = 0; index < 3; index++) {
            JD_ZONE("part\033[2J");
            usleep(100);
        }
        jd_count(steps, is_late ? 900 : 100);
        jd_count(cheap, is_late ? 20 : 10); /* in step with the time, as a worker's would be */
        time_ns += is_late ? 20000000 : 10000000;
        jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .time_ns = time_ns});
        for (int index = 0; with_noise && index < 16; index++) {
            char name[32];
            snprintf(name, sizeof name, "op%d", index);
            jd_op(name, (uint64_t)random() << 31 | (uint64_t)random());
        }
    }
}

static void frames(void) {
    present_frames(200, false);
}

static void many_frames(void) {
    present_frames(3000, true);
}

static void recurse(int levels) {
    JD_ZONE("recurse");
    if (levels)
        recurse(levels - 1);
    else
        usleep(10000);
}

static void *abandon_zone(void *unused) {
    static struct jd_site site = {0, __LINE__, "abandoned", __FILE__};
    jd_zone_begin(&site);
    return unused;
}

static void nested_zones(void) {
    pthread_t thread;
    JD_ZONE("left open");
    pthread_create(&thread, NULL, abandon_zone, NULL);
    pthread_join(thread, NULL);
    recurse(99);
    exit(0);
}

int main(int count_of_words, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } SCENES[] = {{"kinds", kinds},     {"large_values", large_values}, {"timer", timer},
                  {"threads", threads}, {"signals", signals},           {"sets", sets},
                  {"limits", limits},   {"plug_ins", plug_ins},         {"forks", forks},
                  {"crash", crash},     {"scribble", scribble},         {"until_told", until_told},
                  {"frames", frames},   {"many_frames", many_frames},   {"nested_zones", nested_zones}};
    for (size_t index = 0; count_of_words > 1 && index < sizeof SCENES / sizeof *SCENES; index++)
        if (!strcmp(words[1], SCENES[index].name))
            SCENES[index].play();
    return jd_stats_print(stdout);
}
