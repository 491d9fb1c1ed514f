/* Spends known amounts of CPU time and of waiting in known functions. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <judder.h>

#ifdef __clang__
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

static __thread volatile uint64_t sink;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

INLINED void burn(int ms) {
    for (int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL; now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (int turn = 0; turn < 200000; turn++)
            sink = sink * 3 + 1;
}

static NAMED void heavy(int ms) {
    burn(ms);
}

static NAMED void light(int ms) {
    burn(ms);
}

static NAMED void recurse(int depth, int ms) {
    if (depth)
        recurse(depth - 1, ms);
    else
        heavy(ms);
    sink++;
}

static NAMED void *work(void *unused) {
    pthread_setname_np(pthread_self(), "work;er\033[2J");
    light(200);
    return unused;
}

/* Deeper than a stack is unwound. */
static NAMED void dive(int depth) {
    if (depth)
        dive(depth - 1);
    else
        burn(100);
    sink++;
}

static void shares(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    recurse(9, 400);
    dive(300);
    pthread_join(worker, NULL);
}

static void stretches(void) {
    light(150);
    jd_profile_start();
    heavy(100);
    jd_profile_start();
    heavy(100);
    jd_profile_stop();
    heavy(100);
    jd_profile_stop();
    light(150);
}

static NAMED void nap(int ms) {
    usleep((useconds_t)ms * 1000);
    sink++;
}

static NAMED void copy_zeros(void) {
    static char zeros[4 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + 150000000; now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        sink += (uint64_t)read(fd, zeros, sizeof zeros);
}

/* Prints how long the naps really took. */
static void waits(void) {
    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    for (int turn = 0; turn < 100; turn++)
        nap(1);
    nap(200);
    printf("%lld\n", (long long)(now_ns(CLOCK_MONOTONIC) - start_ns));
    copy_zeros();
}

static void frames(void) {
    for (int frame = 0; frame < 16; frame++) {
        light(10);
        if (frame == 8)
            heavy(300);
        int64_t tick_ns = (now_ns(CLOCK_MONOTONIC) / 100000000 + 1) * 100000000;
        struct timespec until = {tick_ns / 1000000000, tick_ns % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        jd_frame();
    }
}

/* Prints when the pause between its two halves began and ended. */
static void halves(void) {
    light(150);
    printf("%lld\n", (long long)now_ns(CLOCK_MONOTONIC));
    nap(600);
    printf("%lld\n", (long long)now_ns(CLOCK_MONOTONIC));
    heavy(150);
}

static void linger(void) {
    heavy(200);
    pause();
}

/* Makes a function that counts down from its argument, and names it in the file `map`, or else where perf looks. */
static void jit(const char *map) {
#ifdef __x86_64__
    static const uint8_t CODE[] = {0x55, 0x48, 0x89, 0xE5, 0x48, 0xFF, 0xCF, 0x75, 0xFB, 0x5D, 0xC3};
#else
    static const uint32_t CODE[] = {0xA9BF7BFD, 0x910003FD, 0xF1000400, 0x54FFFFE1, 0xA8C17BFD, 0xD65F03C0};
#endif
    char *code = mmap(NULL, sizeof CODE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, CODE, sizeof CODE);
    __builtin___clear_cache(code, code + sizeof CODE);
    char path[4096];
    snprintf(path, sizeof path, "%s/perf-%d.map", map ? map : "/tmp", getpid());
    FILE *file = fopen(path, "w");
    fprintf(file, "%lx 400 replaced\nnonsense\n%lx %zx JS:*count down\n", (long)code, (long)code, sizeof CODE);
    fclose(file);
    puts(path);
    for (int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + 200000000; now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        ((void (*)(long))(void *)code)(2000000);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } SCENES[] = {{"shares", shares}, {"stretches", stretches}, {"waits", waits},
                  {"frames", frames}, {"halves", halves},       {"linger", linger}};
    for (size_t index = 0; count > 1 && index < sizeof SCENES / sizeof *SCENES; index++)
        if (!strcmp(words[1], SCENES[index].name))
            SCENES[index].play();
    if (count > 1 && !strcmp(words[1], "jit"))
        jit(words[2]);
    return 0;
}
