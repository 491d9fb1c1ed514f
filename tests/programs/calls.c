/* Calls functions a known number of times, for a build that counts them.   calls CASE */
#include <dlfcn.h>
#include <judder.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define NAMED __attribute__((noipa))
#else
#define NAMED __attribute__((noinline))
#endif
#define UNCOUNTED __attribute__((no_instrument_function))

static NAMED void leaf(void) {
    __asm__ volatile("");
}

static NAMED void call_leaf(int times) {
    for (int time = 0; time < times; time++)
        leaf();
}

/* The empty statement keeps the compiler from making a loop of the second call. */
static NAMED int fibonacci(int number) {
    int result = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
    __asm__ volatile("");
    return result;
}

static NAMED int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static NAMED int is_odd(int number);

static NAMED int is_even(int number) {
    return !number || is_odd(number - 1);
}

static NAMED int is_odd(int number) {
    return number && is_even(number - 1);
}

static NAMED void mixture(void) {
    int numbers[500];
    for (int index = 0; index < 500; index++)
        numbers[index] = fibonacci(index % 17) + is_even(index);
    for (int index = 1; index < 500; index++)
        call_leaf(compare(&numbers[index], &numbers[index - 1]) > 0 ? index : 1);
}

static pthread_key_t key;
static pthread_barrier_t barrier;

static NAMED void at_thread_end(void *rounds) {
    leaf();
    if ((intptr_t)rounds > 1)
        pthread_setspecific(key, (char *)rounds - 1);
}

static NAMED void *worker(void *times) {
    pthread_setspecific(key, (void *)4);
    pthread_barrier_wait(&barrier);
    call_leaf((int)(intptr_t)times);
    return NULL;
}

static void run_workers(unsigned count, intptr_t times) {
    pthread_t threads[count];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned index = 0; index < count; index++)
        if (pthread_create(&threads[index], &attributes, worker, (void *)times))
            abort();
    for (unsigned index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
    pthread_barrier_destroy(&barrier);
}

static NAMED void forks(void) {
    call_leaf(1);
    for (int raw = 0; raw < 2; raw++) {
        pid_t child = raw ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        call_leaf(1000000);
        if (!child)
            _exit(0);
        waitpid(child, NULL, 0);
    }
    execl("/proc/self/exe", "calls", "crash", NULL);
}

static volatile sig_atomic_t alarms;

static NAMED void on_alarm(int number) {
    (void)number;
    leaf();
    alarms++;
}

static void signals(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    long calls = 0;
    for (; alarms < 300; calls++)
        leaf();
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", calls + alarms);
}

static void plug_ins(char **paths) {
    for (int times = 1; *paths; paths++, times *= 10) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(int))dlsym(library, "run"))(times);
        dlclose(library);
    }
}

static NAMED double add_all(long a, long b, long c, long d, long e, long f, double g, double h, int count, ...) {
    va_list rest;
    va_start(rest, count);
    double sum = (double)(a + b + c + d + e + f) + g + h;
    while (count--)
        sum += va_arg(rest, double);
    va_end(rest);
    return sum;
}

#ifdef __x86_64__
#define WIDE __attribute__((target("avx")))
#define HAS_WIDE_REGISTERS __builtin_cpu_supports("avx")
#else
#define WIDE
#define HAS_WIDE_REGISTERS 1
#endif

typedef double four_lanes __attribute__((vector_size(32)));

static NAMED WIDE double last_lane(four_lanes lanes) {
    return lanes[3];
}

static UNCOUNTED WIDE double fork_with_lanes(void) {
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    double lane = last_lane((four_lanes){1, 2, 3, 4}); /* in the child, its hook has a segment to make */
    int status;
    if (!child)
        _exit((int)lane);
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

static void arguments(void) {
    for (int time = 0; time < 2; time++)
        printf("%g\n", add_all(1, 2, 4, 8, 16, 32, 64, 128, 6, 256., 512., 1024., 2048., 4096., 8192.));
    printf("%g\n", HAS_WIDE_REGISTERS ? fork_with_lanes() : 4);
}

/* Fills a recording with frames whose times do not pack well. */
static void chatter(void) {
    call_leaf(5);
    for (int frame = 0; frame < 40000; frame++) {
        leaf();
        jd_frame_with(&(struct jd_frame_info){sizeof(struct jd_frame_info), .blit_ns = random(), .wait_ns = random()});
        if (frame % 100 == 0)
            usleep(2000);
    }
}

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "";
    pthread_key_create(&key, at_thread_end);
    if (!strcmp(name, "mixture"))
        mixture();
    if (!strcmp(name, "threads")) {
        run_workers(4, 1000000);
        call_leaf(7);
    }
    if (!strcmp(name, "crowd")) {
        run_workers(600, 100);
        run_workers(100, 100);
    }
    if (!strcmp(name, "forks"))
        forks();
    if (!strcmp(name, "crash")) {
        call_leaf(20);
        raise(SIGKILL);
    }
    if (!strcmp(name, "signals"))
        signals();
    if (!strcmp(name, "plug_ins"))
        plug_ins(words + 2);
    if (!strcmp(name, "arguments"))
        arguments();
    if (!strcmp(name, "chatter"))
        chatter();
    return 0;
}
