/* Presents at 50 Hz, and provokes the named hitches: waits that no wrapped call shows. Prints a time inside each, and
 * how long its two threads waited for a CPU. */
#include <judder.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "loop.h"

static sem_t go, answered, resumed;
static void (*_Atomic job)(void);
static atomic_bool is_done, is_locked;
static pthread_t main_thread;
static _Atomic int64_t worker_delay_ns; /* its waits for a CPU so far */

static void *serve(void *unused) {
    for (;;) {
        if (sem_wait(&go))
            continue;
        job();
        is_done = true;
        worker_delay_ns = run_delay_ns();
    }
    return unused;
}

static void start(void (*next)(void)) {
    is_done = false;
    job = next;
    sem_post(&go);
}

static NAMED void slow_job(void) {
    work_for(150 * MS);
}

/* ---- Loops ---- */

static NAMED void spins(void) {
    start(slow_job);
    while (!is_done) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}

static NAMED void spins_plainly(void) {
    start(slow_job);
    while (!is_done) {
    }
}

static NAMED void naps(void) {
    start(slow_job);
    while (!is_done)
        usleep(1000);
}

/* Works just as long as the worker does. */
static NAMED void works(void) {
    start(slow_job);
    for (volatile unsigned steps = 0; !is_done;)
        steps = steps * 3 + 1;
}

/* ---- The allocator's lock ---- */

static NAMED ssize_t write_slowly(void *cookie, const char *bytes, size_t size) {
    (void)cookie, (void)bytes;
    if (!atomic_exchange(&is_locked, true))
        work_for(150 * MS);
    return (ssize_t)size;
}

/* malloc_stats holds each arena's lock while it prints. */
static NAMED void print_heap(void) {
    FILE *own = stderr;
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly});
    REQUIRE(stderr && !setvbuf(stderr, NULL, _IONBF, 0));
    malloc_stats();
    stderr = own;
}

static void *stay_busy(void *unused) {
    while (!is_done)
        work_for(MS);
    work_for(50 * MS);
    return unused;
}

static NAMED void allocates(void) {
    pthread_t bystander;
    is_done = false;
    REQUIRE(!pthread_create(&bystander, NULL, stay_busy, NULL) && !pthread_detach(bystander));
    start(print_heap);
    while (!is_locked)
        usleep(500);
    void *volatile block = malloc(5000);
    free(block);
}

/* ---- A collector that stops the main thread by signal ---- */

static void do_nothing(int number) {
    (void)number;
}

static void stay_in_sigsuspend(int number) {
    (void)number;
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, SIGUSR2);
    sem_post(&answered);
    sigsuspend(&mask);
}

static void stay_in_sigwait(int number) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR2);
    sem_post(&answered);
    sigwait(&awaited, &number);
}

static void stay_in_sem_wait(int number) {
    (void)number;
    sem_post(&answered);
    while (sem_wait(&resumed)) {
    }
}

static bool resumes_by_semaphore;

static NAMED void collect(void) {
    pthread_kill(main_thread, SIGUSR1);
    while (sem_wait(&answered)) {
    }
    slow_job();
    if (resumes_by_semaphore)
        sem_post(&resumed);
    else
        pthread_kill(main_thread, SIGUSR2);
}

static void be_suspended(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler};
    sigaddset(&action.sa_mask, SIGUSR2);
    REQUIRE(!sigaction(SIGUSR1, &action, NULL) && signal(SIGUSR2, do_nothing) != SIG_ERR);
    resumes_by_semaphore = handler == stay_in_sem_wait;
    start(collect);
    while (!is_done)
        usleep(10000);
}

static void provoke(const char *name) {
    if (!strcmp(name, "spins"))
        spins();
    else if (!strcmp(name, "spins_plainly"))
        spins_plainly();
    else if (!strcmp(name, "naps"))
        naps();
    else if (!strcmp(name, "works"))
        works();
    else if (!strcmp(name, "allocates"))
        allocates();
    else
        be_suspended(!strcmp(name, "sigsuspend") ? stay_in_sigsuspend
                     : !strcmp(name, "sigwait")  ? stay_in_sigwait
                                                 : stay_in_sem_wait);
}

static void draw(int frames) {
    while (frames--) {
        wait_for_tick(20 * MS);
        jd_frame();
    }
}

int main(int count, char **words) {
    pthread_t worker;
    main_thread = pthread_self();
    REQUIRE(!sem_init(&go, 0, 0) && !sem_init(&answered, 0, 0) && !sem_init(&resumed, 0, 0));
    REQUIRE(!pthread_create(&worker, NULL, serve, NULL) && !pthread_setname_np(worker, "worker"));
    draw(30);
    for (int word = 1; word < count; word++) {
        int64_t delay_before_ns = run_delay_ns() + worker_delay_ns, start_ns = now_ns();
        provoke(words[word]);
        draw(10);
        int64_t delay_ns = run_delay_ns() + worker_delay_ns - delay_before_ns;
        printf("%s %lld %lld\n", words[word], (long long)start_ns, (long long)delay_ns);
    }
    return 0;
}
