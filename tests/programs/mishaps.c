/* Frame loops for tests of what the recorder must survive. Each prints "done" at its end, and exits with 7.
 *
 *   mishaps hitch            12 presents, with a stall behind a lock
 *   mishaps endless          prints its session and each present's time, until its input ends
 *   mishaps flood PRESENTS   with many zones in each frame, and a freeze near each end
 *   mishaps early            a hitch in the second frame, and then more zones than can wait for its verdict
 *   mishaps scribble SEED    50 presents; then, once its input ends, more while it overwrites its shared memory
 *   mishaps same-tid         two threads with one id each hold up a frame; needs a pid namespace of its own
 *   mishaps plugins PATH...  loads, runs and unloads each, and prints where it was
 */
#include <dlfcn.h>
#include <judder.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "loop.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;

static void present(long count) {
    while (count--) {
        JD_ZONE("frame");
        wait_for_tick(4 * MS);
        jd_frame();
    }
}

static bool input_has_ended(int wait_ms) {
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, wait_ms) > 0;
}

struct holder {
    const char *name;
    unsigned hold_us;
    pid_t tid; /* the id that it must have, or 0; then the id that it had */
};

static NAMED void *hold_lock(void *context) {
    struct holder *holder = context;
    bool wanted = !holder->tid || holder->tid == gettid();
    holder->tid = gettid();
    pthread_setname_np(pthread_self(), wanted ? holder->name : "unwanted");
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&locked);
    usleep(wanted ? holder->hold_us : 0);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static NAMED pid_t wait_for_holder(struct holder holder) {
    pthread_t thread;
    REQUIRE(!pthread_barrier_init(&locked, NULL, 2) && !pthread_create(&thread, NULL, hold_lock, &holder));
    pthread_barrier_wait(&locked);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&locked);
    return holder.tid;
}

static void run_endless(void) {
    puts(getenv("JUDDER_SESSION"));
    fflush(stdout);
    while (!input_has_ended(0)) {
        wait_for_tick(20 * MS);
        jd_frame();
        printf("%lld\n", (long long)now_ns());
    }
    present(10);
}

static NAMED void freeze_early(void) {
    usleep(400000);
}

static NAMED void freeze_late(void) {
    usleep(400000);
}

static void run_flood(long presents) {
    for (long done = 0; done < presents; done++) {
        if (done == 20)
            freeze_early();
        if (done == presents - 2)
            freeze_late();
        for (int zone = 0; zone < 300 && done < presents - 20; zone++) {
            JD_ZONE("step");
            for (volatile int step = rand() % 300; step; step = step - 1) {
            }
        }
        present(1);
    }
}

static NAMED void hitch_at_once(void) {
    usleep(200000);
}

static void run_early(void) {
    present(2);
    hitch_at_once();
    for (int frame = 0; frame < 400; frame++) {
        for (int zone = 0; zone < 4000; zone++) {
            JD_ZONE("step");
        }
        usleep(1000 + rand() % 2000);
        jd_frame();
    }
}

/* Seeds 0 and 1 fill it all. Others change words that are in use, to values both wild and nearly right. */
static void scribble(uint32_t *words, size_t count, unsigned seed) {
    if (seed < 2) {
        memset(words, seed ? 0xFF : 0, count * sizeof *words);
        return;
    }
    for (size_t index = 0; index < count; index++)
        if (words[index] && rand() % 64 == 0)
            words[index] = rand() % 2 ? (uint32_t)rand() * 3 : words[index] + (uint32_t)(rand() % 64 - 32);
}

static void run_scribble(unsigned seed) {
    present(50);
    REQUIRE(input_has_ended(-1));
    const char *session = getenv("JUDDER_SESSION");
    FILE *maps = fopen("/proc/self/maps", "re");
    REQUIRE(session && maps);
    char line[1024];
    do
        REQUIRE(fgets(line, sizeof line, maps));
    while (!strstr(line, session));
    fclose(maps);
    srand(seed);
    for (int turn = 0; turn < 8; turn++) {
        scribble((uint32_t *)strtoul(line, NULL, 16), (2 << 20) / sizeof(uint32_t), seed);
        present(3);
        wait_for_holder((struct holder){"holder", 20000, 0});
    }
}

static void run_same_tid(void) {
    present(40);
    pid_t tid = wait_for_holder((struct holder){"first", 200000, 0});
    present(40);
    /* The kernel frees an id a moment after the join returns. */
    do {
        FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "we");
        REQUIRE(last && fprintf(last, "%d", tid - 1) > 0 && !fclose(last));
    } while (wait_for_holder((struct holder){"second", 200000, tid}) != tid);
    present(10);
}

static void run_plugins(char **paths) {
    for (present(40); *paths; paths++) {
        void *plugin = dlopen(*paths, RTLD_NOW);
        void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_run") : NULL;
        REQUIRE(run);
        printf("%p\n", (void *)run);
        run();
        REQUIRE(!dlclose(plugin));
        present(1);
    }
    present(10);
}

int main(int count, char **words) {
    REQUIRE(count > 1);
    long number = count > 2 ? strtol(words[2], NULL, 10) : 0;
    if (!strcmp(words[1], "hitch")) {
        present(10);
        wait_for_holder((struct holder){"holder", 60000, 0});
        present(2);
    } else if (!strcmp(words[1], "endless")) {
        run_endless();
    } else if (!strcmp(words[1], "flood")) {
        run_flood(number);
    } else if (!strcmp(words[1], "early")) {
        run_early();
    } else if (!strcmp(words[1], "scribble")) {
        run_scribble((unsigned)number);
    } else if (!strcmp(words[1], "same-tid")) {
        run_same_tid();
    } else {
        run_plugins(words + 2);
    }
    puts("done");
    return 7;
}
