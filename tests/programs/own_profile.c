/* Drives its own profile, and ends with the line of the first thing that is not so.   own_profile CASE */
#include <errno.h>
#include <judder.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define NAMED __attribute__((noipa))
#else
#define NAMED __attribute__((noinline))
#endif
#define UNCOUNTED __attribute__((no_instrument_function))
#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define MS 1000000LL

static volatile uint64_t sink;

static UNCOUNTED void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s\n", line, condition);
    jd_profile_print(stderr);
    _exit(1);
}

static UNCOUNTED int64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static NAMED UNCOUNTED void burn(int64_t ns) {
    for (int64_t end_ns = cpu_ns() + ns; cpu_ns() < end_ns;)
        for (int step = 0; step < 50000; step++)
            sink = sink * 3 + 1;
}

static NAMED void heavy(void) {
    burn(50 * MS);
}

static NAMED void outside(void) {
    burn(50 * MS);
}

static NAMED void tiny(void) {
    sink++;
}

static UNCOUNTED struct jd_profile *results(void) {
    struct jd_profile *profile;
    EXPECT(!jd_profile_read(&profile));
    return profile;
}

static UNCOUNTED uint64_t calls_of(const struct jd_profile *profile, const char *name) {
    const struct jd_profile_function *row = jd_profile_find(profile, name);
    return row && row->calls_status == JD_CALLS_COUNTED ? row->calls : 0;
}

/* On a busy machine a thread is seldom on its CPU at a tick, and its samples are few and large. */
static UNCOUNTED int work_until_sampled(const char *name, void (*work)(void)) {
    for (int rounds = 1;; rounds++) {
        work();
        struct jd_profile *profile = results();
        const struct jd_profile_function *row = jd_profile_find(profile, name);
        int is_enough = row && row->total_ns >= 100 * MS;
        jd_profile_free(profile);
        if (is_enough)
            return rounds;
        EXPECT(rounds < 100);
    }
}

static NAMED void nesting(void) {
    errno = EDOM;
    EXPECT(jd_profile_stop() == -EINVAL && !jd_profile_is_active());
    outside();
    EXPECT(!jd_profile_start() && !jd_profile_start() && !jd_profile_stop() && jd_profile_is_active());
    EXPECT(jd_profile_reset() == -EBUSY);
    int rounds = work_until_sampled("heavy", heavy);
    EXPECT(!jd_profile_stop() && jd_profile_stop() == -EINVAL && !jd_profile_is_active());
    outside();
    tiny();
    EXPECT(!jd_profile_start());
    tiny();
    EXPECT(!jd_profile_stop());

    struct jd_profile *profile = results();
    const struct jd_profile_function *row = jd_profile_find(profile, "heavy");
    EXPECT(calls_of(profile, "heavy") == (uint64_t)rounds && calls_of(profile, "tiny") == 1);
    EXPECT(strstr(row->file, "own_profile.c") && row->line && row->total_ns <= profile->cpu_ns);
    EXPECT(row->total_ns < (rounds + 3) * 55 * MS && profile->wall_ns >= rounds * 50 * MS);
    EXPECT(!jd_profile_find(profile, "outside") && profile->samples && profile->sample_hz > 0);
    EXPECT(jd_profile_find(profile, "nesting")->calls_status == JD_CALLS_BEFORE_START);
    row = profile->functions[0];
    EXPECT(!strcmp(row->name, "burn") && row->calls_status == JD_CALLS_NOT_INSTRUMENTED && row->samples);
    int64_t sum_ns = 0;
    for (uint32_t index = 0; index < profile->function_count; index++)
        sum_ns += profile->functions[index]->self_ns;
    EXPECT(sum_ns == profile->cpu_ns);
    jd_profile_free(profile);
    EXPECT(!jd_profile_print(stdout));

    EXPECT(!jd_profile_reset());
    profile = results();
    EXPECT(!profile->function_count && !profile->wall_ns && !profile->cpu_ns && !profile->samples);
    jd_profile_free(profile);
    static struct jd_site script = {0, 12, "update\033[2J", "game.lua"};
    jd_profile_start();
    tiny();
    jd_profile_count_call(&script);
    jd_profile_count_call(&script);
    jd_profile_stop();
    profile = results();
    EXPECT(calls_of(profile, "tiny") == 1 && !calls_of(profile, "heavy") && calls_of(profile, script.name) == 2);
    EXPECT(jd_profile_find(profile, script.name)->line == 12 && errno == EDOM);
    jd_profile_free(profile);
    EXPECT(!jd_profile_print(stdout));
}

static NAMED UNCOUNTED void *worker(void *unused) {
    burn(100 * MS);
    sink++;
    return unused;
}

static UNCOUNTED void join_worker(void) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, worker, NULL) && !pthread_join(thread, NULL));
}

static UNCOUNTED void sleep_beside_worker(void) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, worker, NULL));
    EXPECT(!nanosleep(&(struct timespec){0, 100 * MS}, NULL) && !pthread_join(thread, NULL));
}

/* Nothing tells judder of these threads. */
static void threads(void) {
    jd_profile_start();
    work_until_sampled("worker", join_worker);
    sleep_beside_worker();
    puts("done");
    pthread_exit(NULL);
}

static NAMED void forked(void) {
    int status;
    jd_profile_start();
    tiny();
    work_until_sampled("outside", outside);
    if (!fork()) {
        EXPECT(jd_profile_is_active());
        tiny();
        tiny();
        work_until_sampled("heavy", heavy);
        struct jd_profile *profile = results();
        EXPECT(calls_of(profile, "tiny") == 2);
        EXPECT(jd_profile_find(profile, "forked")->calls_status == JD_CALLS_BEFORE_START);
        EXPECT(profile->cpu_ns < cpu_ns() + 1000 * MS); /* perf's clock also runs during interrupts */
        exit(0);
    }
    EXPECT(wait(&status) > 0 && !status);
    struct jd_profile *profile = results();
    EXPECT(calls_of(profile, "tiny") == 1 && !jd_profile_find(profile, "heavy"));
}

static void rate(void) {
    EXPECT(jd_profile_rate() == 250 && jd_profile_set_rate(0) == -EINVAL && jd_profile_set_rate(10001) == -EINVAL);
    EXPECT(!jd_profile_set_rate(20) && jd_profile_rate() == 20);
    jd_profile_start();
    for (int round = 0; round < 4; round++)
        heavy();
    int rounds = 4 + work_until_sampled("heavy", heavy);
    EXPECT(results()->samples <= (uint64_t)rounds * 4); /* the usual rate gives 12 a round */
}

static void *print_though_cancelled(void *out) {
    pthread_cancel(pthread_self());
    EXPECT(!jd_profile_start() && !jd_profile_print(out));
    sink = 1;
    pthread_testcancel();
    return NULL;
}

static void cancelled(void) {
    pthread_t thread;
    void *result;
    EXPECT(!pthread_create(&thread, NULL, print_though_cancelled, stdout) && !pthread_join(thread, &result));
    if (sink != 1) /* fail() would wait for what the thread still holds */
        _exit(1);
    EXPECT(result == PTHREAD_CANCELED && !jd_profile_print(stdout));
}

/* The kernel ends a process whose alternate stack has no room for a signal's frame. */
static void small_signal_stack(void) {
    static char small[2048];
    if (sigaltstack(&(stack_t){.ss_sp = small, .ss_size = sizeof small}, NULL))
        return;
    jd_profile_start();
    heavy();
    EXPECT(calls_of(results(), "heavy") == 1);
}

static NAMED void call_tiny(void) {
    for (int call = 0; call < 5000000; call++)
        tiny();
}

static void cost(void) {
    jd_profile_start();
    for (int rounds = 0;; rounds++) {
        call_tiny();
        struct jd_profile *profile = results();
        const struct jd_profile_function *row = jd_profile_find(profile, "call_tiny");
        EXPECT(row->total_ns <= profile->cpu_ns && !jd_profile_find(profile, "[counting calls]") && rounds < 200);
        int is_enough = profile->counting_ns > 50 * MS;
        jd_profile_free(profile);
        if (is_enough)
            return;
    }
}

static void no_recorder(void) {
    struct jd_profile *profile = (struct jd_profile *)&profile;
    EXPECT(!jd_profile_start() && jd_profile_is_active());
    tiny();
    int result = jd_profile_read(&profile);
    EXPECT(!profile && jd_profile_print(stdout) == result && !jd_profile_stop());
    puts(strerrorname_np(-result));
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"nesting", nesting},     {"threads", threads},
                 {"forked", forked},       {"rate", rate},
                 {"cost", cost},           {"no_recorder", no_recorder},
                 {"cancelled", cancelled}, {"small_signal_stack", small_signal_stack}};
    for (size_t index = 0; count > 1 && index < sizeof CASES / sizeof *CASES; index++) {
        if (!strcmp(words[1], CASES[index].name)) {
            CASES[index].run();
            return 0;
        }
    }
    return 2;
}
