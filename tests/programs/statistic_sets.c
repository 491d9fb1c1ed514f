/* Sets of statistics that are reset and removed, as an interpreter's are.   statistic_sets SCENE */
#include <assert.h>
#include <errno.h>
#include <judder.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t collector_ns;

static int64_t read_collector(void *unused) {
    return unused ? 0 : collector_ns;
}

JD_COUNTER(steps, "Belongs to no set");
JD_SECONDS_CALLBACK(collecting, read_collector, "Comes from a callback");

struct interpreter {
    char name[16];
    struct jd_stat calls, parsing, objects, depth, life;
};

static struct interpreter open_interpreter(int number) {
    struct interpreter made;
    snprintf(made.name, sizeof made.name, "vm%d", number);
    assert(!jd_stat_define(&made.calls, JD_STAT_COUNTER, made.name, "calls", NULL));
    assert(!jd_stat_define(&made.parsing, JD_STAT_SECONDS, made.name, "parsing", NULL));
    assert(!jd_stat_define(&made.objects, JD_STAT_GAUGE, made.name, "objects", NULL));
    assert(!jd_stat_define(&made.depth, JD_STAT_MAXIMUM, made.name, "depth", NULL));
    assert(!jd_stat_define(&made.life, JD_STAT_HISTOGRAM, made.name, "life", NULL));
    return made;
}

static void work(const struct interpreter *interpreter, uint64_t amount) {
    jd_stat_add(&interpreter->calls, amount);
    jd_stat_add(&interpreter->parsing, amount * 1000);
    jd_stat_add(&interpreter->objects, amount);
    jd_stat_add(&interpreter->depth, amount);
    jd_stat_add(&interpreter->life, amount);
}

static int64_t integer(const char *set, const char *name) {
    char key[64];
    int64_t value;
    snprintf(key, sizeof key, "%s.%s", set, name);
    return jd_stats_get_integer(key, &value) ? -1 : value;
}

static void *work_hard(void *interpreter) {
    work(interpreter, 900);
    return NULL;
}

static void work_on_thread(struct interpreter *interpreter) {
    pthread_t thread;
    assert(!pthread_create(&thread, NULL, work_hard, interpreter) && !pthread_join(thread, NULL));
}

static void resets(void) {
    struct interpreter first = open_interpreter(1), other = open_interpreter(10);
    jd_count(steps, 4);
    work(&first, 100);
    work_on_thread(&first);
    work(&other, 7);
    errno = EDOM;
    assert(!jd_stats_reset("vm1") && !jd_stats_reset("absent") && jd_stats_reset("vm1.") == -EINVAL && errno == EDOM);
    work(&first, 2);
}

static void print_collecting(int64_t total_ns) {
    double seconds;
    collector_ns = total_ns;
    assert(!jd_stats_get("collecting", &seconds));
    printf("%g\n", seconds);
}

static void callbacks(void) {
    print_collecting(1500000000);
    print_collecting(1250000000);
    jd_count(steps, 4);
    collector_ns = 2000000000;
    jd_stats_reset(NULL);
    print_collecting(2500000000);
    print_collecting(250000000); /* the collector has started its own total again */
}

/* Far more interpreters than there is room for at once, and more histograms than there are bins. */
static void removals(void) {
    struct interpreter stale = open_interpreter(0);
    jd_stat_set_callback(&stale.objects, read_collector, NULL);
    assert(!jd_stats_remove("vm0") && !jd_stats_remove("vm0") && jd_stats_remove(NULL) == -EINVAL);
    for (int number = 1; number <= 1000; number++) {
        struct interpreter made = open_interpreter(number % 7 ? number : 7);
        jd_stat_record(&stale.calls, 5);
        jd_stat_add(&stale.life, 5000);
        jd_stat_set(&stale.objects, 5);
        work(&made, 3);
        if (number % 50 == 0)
            work_on_thread(&made);
        int64_t most = number % 50 ? 3 : 900;
        assert(integer(made.name, "calls") == (number % 50 ? 3 : 903) && integer(made.name, "depth") == most);
        assert(integer(made.name, "objects") == integer(made.name, "calls") && integer(made.name, "life_max") == most);
        assert(!jd_stats_remove(made.name) && integer(made.name, "calls") == -1);
    }
    struct interpreter later = open_interpreter(1001);
    work(&later, 1);
    if (!fork()) {
        work(&later, 2);
        assert(integer("vm1001", "calls") == 2 && integer("vm999", "calls") == -1);
        _exit(0);
    }
    int status;
    assert(wait(&status) > 0 && !status);
}

static atomic_bool is_over;

static void *come_and_go(void *number) {
    for (int round = 0; round < 300; round++) {
        struct interpreter made = open_interpreter((int)(intptr_t)number * 1000 + round);
        work(&made, 9);
        jd_stats_reset(made.name);
        work(&made, 3);
        assert(integer(made.name, "calls") == 3 && integer(made.name, "life_max") == 3);
        jd_stats_remove(made.name);
    }
    return NULL;
}

static void *keep_printing(void *unused) {
    FILE *nowhere = fopen("/dev/null", "w");
    while (!is_over)
        assert(!jd_stats_print(nowhere));
    fclose(nowhere);
    return unused;
}

static void threads(void) {
    pthread_t all[3];
    for (intptr_t index = 0; index < 3; index++)
        assert(!pthread_create(&all[index], NULL, index ? come_and_go : keep_printing, (void *)index));
    pthread_join(all[1], NULL);
    pthread_join(all[2], NULL);
    is_over = true;
    pthread_join(all[0], NULL);
}

/* The frames' times are given, so their verdicts are the same on any machine. Every 20th is late. */
static void present(const struct interpreter *interpreter, uint64_t usual, uint64_t late) {
    static int64_t time_ns;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    time_ns = time_ns ? time_ns : now.tv_sec * 1000000000LL + now.tv_nsec;
    for (int frame = 1; frame <= 41; frame++) {
        usleep(1000);
        jd_stat_add(&interpreter->calls, frame % 20 ? usual : late);
        time_ns += frame % 20 ? 10000000 : 20000000;
        jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .time_ns = time_ns});
    }
    struct jd_totals totals = {.size = sizeof totals};
    assert(!jd_get_totals(NULL, &totals)); /* the recorder has now read these frames */
}

/* The second interpreter gets the numbers of the first, and the third is removed at the end. */
static void frames(void) {
    jd_set_refresh(NULL, 100);
    struct interpreter first = open_interpreter(1), third = open_interpreter(3);
    struct jd_stat filler;
    char name[16] = "n";
    for (int index = 0; !jd_stat_define(&filler, JD_STAT_GAUGE, "filler", name, NULL); index++)
        snprintf(name, sizeof name, "n%d", index);
    present(&first, 100, 9000);
    jd_stats_remove("vm1");
    struct interpreter second = open_interpreter(2);
    jd_stats_remove("filler");
    present(&second, 1, 0);
    present(&third, 10, 500);
    jd_stats_remove("vm3");
}

static void until_told(void) {
    struct interpreter first = open_interpreter(1), second = open_interpreter(2);
    work(&first, 100);
    work(&second, 1);
    getchar();
    jd_stats_reset("vm1");
    work(&first, 5);
    jd_stats_remove("vm2");
    getchar();
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } SCENES[] = {{"resets", resets},   {"callbacks", callbacks}, {"removals", removals},
                  {"threads", threads}, {"frames", frames},       {"until_told", until_told}};
    for (size_t index = 0; count > 1 && index < sizeof SCENES / sizeof *SCENES; index++)
        if (!strcmp(words[1], SCENES[index].name))
            SCENES[index].play();
    return jd_stats_print(stdout);
}
