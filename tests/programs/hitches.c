/* A 50 Hz SDL program that knows nothing of judder, and makes one frame late in each of the ways that it is asked for.
 *
 *   hitches NAME...
 *
 * For each it prints the name and a time in the middle of the hitch. Hitches are long, so that whatever else the
 * machine is doing cannot outweigh them.
 */
#include <SDL.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "loop.h"

enum { HITCH_MS = 200, PERIOD_MS = 20 };

static void nap(void) {
    usleep(HITCH_MS * 1000);
}

/* ---- On the main thread alone ---- */

static NAMED void cpu(void) {
    work_for(HITCH_MS * MS);
}

static NAMED void sleeps(void) {
    nap();
}

/* Timer slack lets the kernel end a sleep late, but any other timer may end it sooner; so it takes as many as needed.
 */
static NAMED void oversleeps(void) {
    prctl(PR_SET_TIMERSLACK, HITCH_MS * MS);
    for (int64_t start_ns = now_ns(); now_ns() - start_ns < HITCH_MS * MS;)
        usleep(10);
    prctl(PR_SET_TIMERSLACK, 0);
}

static NAMED void faults(void) {
    enum { BYTES = 1 << 20 };
    for (int64_t start_ns = now_ns(); now_ns() - start_ns < HITCH_MS * MS;) {
        char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (long at = 0; at < BYTES; at += getpagesize())
            pages[at] = 1;
        munmap(pages, BYTES);
    }
}

static NAMED void times_out(void) {
    sem_t never;
    struct timespec until = to_timespec(read_clock(CLOCK_REALTIME) + HITCH_MS * MS);
    REQUIRE(!sem_init(&never, 0, 0) && sem_timedwait(&never, &until));
}

static NAMED void runs_command(void) {
    REQUIRE(!system("sleep 0.2"));
}

static NAMED void waits_for_child(void) {
    pid_t child = fork();
    if (!child)
        _exit(execlp("sleep", "sleep", "0.2", NULL));
    waitpid(child, NULL, 0);
}

static NAMED void answer_slowly(int fd) {
    nap();
    REQUIRE(write(fd, "\n", 1) == 1);
}

/* Returns a pipe that another process will write a line to. */
static int start_slow_writer(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    if (!fork()) {
        prctl(PR_SET_NAME, "server");
        answer_slowly(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

static NAMED void reads(void) {
    REQUIRE(read(start_slow_writer(), &(char){0}, 1) == 1);
}

static NAMED void reads_stdio(void) {
    FILE *lines = fdopen(start_slow_writer(), "r");
    REQUIRE(fgetc(lines) == '\n' && !fclose(lines));
}

static NAMED void scans(void) {
    FILE *lines = fdopen(start_slow_writer(), "r");
    REQUIRE(fscanf(lines, "%c", &(char){0}) == 1 && !fclose(lines));
}

/* ---- Waiting for a worker, which holds something, naps and lets go ---- */

static sem_t holding;
static int channel[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static atomic_int done;

static NAMED void slow_job(void) {
    sem_post(&holding);
    nap();
    done = 1;
}

static void hold_mutex(void) {
    pthread_mutex_lock(&mutex);
    slow_job();
    pthread_mutex_unlock(&mutex);
}

static void take_mutex(void) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void signal_condition(void) {
    slow_job();
    take_mutex();
    pthread_cond_signal(&condition);
}

static void await_condition(void) {
    pthread_mutex_lock(&mutex);
    while (!done)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void signal_c11(void) {
    slow_job();
    REQUIRE(mtx_lock(&c11_mutex) == thrd_success && cnd_signal(&c11_condition) == thrd_success);
    mtx_unlock(&c11_mutex);
}

static void await_c11(void) {
    mtx_lock(&c11_mutex);
    while (!done)
        cnd_wait(&c11_condition, &c11_mutex);
    mtx_unlock(&c11_mutex);
}

static void hold_rwlock(void) {
    pthread_rwlock_wrlock(&rwlock);
    slow_job();
    pthread_rwlock_unlock(&rwlock);
}

static void take_rwlock(void) {
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
}

static void hold_stream(void) {
    flockfile(stdin);
    slow_job();
    funlockfile(stdin);
}

static void take_stream(void) {
    clearerr(stdin);
}

static void post_semaphore(void) {
    slow_job();
    sem_post(&semaphore);
}

static void take_semaphore(void) {
    sem_wait(&semaphore);
}

static void meet(void) {
    pthread_barrier_wait(&barrier);
}

static void come_late(void) {
    slow_job();
    meet();
}

static void wake_futex(void) {
    slow_job();
    syscall(SYS_futex, &done, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
}

static void await_futex(void) {
    while (!done)
        syscall(SYS_futex, &done, FUTEX_WAIT_PRIVATE, 0, 0, 0, 0);
}

/* A kernel that lacks the newer calls gets the oldest. */
enum { FUTEX_WAITV_CALL = 449, FUTEX_WAKE_CALL = 454, FUTEX_WAIT_CALL = 455, PRIVATE_WORD = 2 | FUTEX_PRIVATE_FLAG };

static void await_futexes(void) {
    static int never;
    uint64_t waiters[] = {0, (uintptr_t)&never, PRIVATE_WORD, 0, (uintptr_t)&done, PRIVATE_WORD};
    while (!done && syscall(FUTEX_WAITV_CALL, waiters, 2, 0, NULL, CLOCK_MONOTONIC) >= 0) {
    }
    await_futex();
}

static void wake_futex2(void) {
    slow_job();
    if (syscall(FUTEX_WAKE_CALL, &done, 0xFFFFFFFFul, 1, PRIVATE_WORD) < 0)
        syscall(SYS_futex, &done, FUTEX_WAKE_PRIVATE, 1, 0, 0, 0);
}

static void await_futex2(void) {
    while (!done && !syscall(FUTEX_WAIT_CALL, &done, 0ul, 0xFFFFFFFFul, PRIVATE_WORD, NULL, CLOCK_MONOTONIC)) {
    }
    await_futex();
}

static void just_join(void) {
}

static pthread_t worker;

static void join_by_clock(void) {
    struct timespec until = to_timespec(now_ns() + 60000 * MS);
    REQUIRE(!pthread_clockjoin_np(worker, NULL, CLOCK_MONOTONIC, &until));
    worker = 0;
}

static void write_channel(void) {
    slow_job();
    REQUIRE(write(channel[1], &(uint64_t){1}, 8) == 8);
}

static void read_channel(void) {
    REQUIRE(read(channel[0], &(uint64_t){0}, 8) == 8);
}

static void poll_channel(void) {
    REQUIRE(poll(&(struct pollfd){channel[0], POLLIN, 0}, 1, -1) == 1);
}

ssize_t __recvfrom_chk(int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from, socklen_t *length);

static void receive_fortified(void) {
    REQUIRE(__recvfrom_chk(channel[0], &(uint64_t){0}, 8, 8, 0, NULL, NULL) == 8);
}

static void epoll_finely(void) {
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.ptr = &event}};
    REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, channel[0], &event));
#if __GLIBC_PREREQ(2, 35)
    if (epoll_pwait2(epoll, &event, 1, NULL, NULL) == 1)
        return;
#endif
    REQUIRE(epoll_wait(epoll, &event, 1, -1) == 1);
}

static void epoll_channel(void) {
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {.ptr = &event}};
    REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, channel[0], &event) && epoll_wait(epoll, &event, 1, -1) == 1);
}

static void make_pipe(void) {
    REQUIRE(!pipe(channel));
}

static void make_pair(void) {
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, channel));
}

static void make_eventfd(void) {
    channel[0] = channel[1] = eventfd(0, 0);
}

static void copy_eventfd(void) {
    channel[0] = eventfd(0, 0);
    channel[1] = fcntl(dup(channel[0]), F_DUPFD_CLOEXEC, 0);
}

static void make_high_pipe(void) {
    struct rlimit limit;
    REQUIRE(!getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = limit.rlim_max < 20000 ? limit.rlim_max : 20000;
    REQUIRE(!setrlimit(RLIMIT_NOFILE, &limit));
    make_pipe();
    channel[0] = dup2(channel[0], (int)limit.rlim_cur - 1);
}

/* The number is first known as a plain file's, and then comes back through a call that no wrapper sees. */
static void reuse_number(void) {
    make_pipe();
    FILE *file = fopen("/dev/zero", "r");
    int number = fileno(file);
    REQUIRE(read(number, &(char){0}, 1) == 1 && !fclose(file));
    channel[0] = (int)syscall(SYS_dup3, channel[0], number, 0);
}

static void make_connection(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(!bind(listener, any, size) && !listen(listener, 1) && !getsockname(listener, any, &size));
    channel[0] = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(!connect(channel[0], any, size));
    channel[1] = accept(listener, NULL, NULL);
}

static const struct hitch {
    const char *name;
    void (*on_main)(void), (*on_worker)(void), (*prepare)(void);
} HITCHES[] = {
    {"cpu", cpu, NULL, NULL},
    {"sleeps", sleeps, NULL, NULL},
    {"oversleeps", oversleeps, NULL, NULL},
    {"faults", faults, NULL, NULL},
    {"times_out", times_out, NULL, NULL},
    {"runs_command", runs_command, NULL, NULL},
    {"waits_for_child", waits_for_child, NULL, NULL},
    {"reads", reads, NULL, NULL},
    {"reads_stdio", reads_stdio, NULL, NULL},
    {"scans", scans, NULL, NULL},
    {"mutex", take_mutex, hold_mutex, NULL},
    {"condition", await_condition, signal_condition, NULL},
    {"c11", await_c11, signal_c11, NULL},
    {"rwlock", take_rwlock, hold_rwlock, NULL},
    {"stream_lock", take_stream, hold_stream, NULL},
    {"semaphore", take_semaphore, post_semaphore, NULL},
    {"barrier", meet, come_late, NULL},
    {"futex", await_futex, wake_futex, NULL},
    {"join", just_join, slow_job, NULL},
    {"clock_join", join_by_clock, slow_job, NULL},
    {"pipe", read_channel, write_channel, make_pipe},
    {"socket_pair", poll_channel, write_channel, make_pair},
    {"eventfd", epoll_channel, write_channel, make_eventfd},
    {"futex_waitv", await_futexes, wake_futex, NULL},
    {"futex2", await_futex2, wake_futex2, NULL},
    {"fortified", receive_fortified, write_channel, make_pair},
    {"epoll_pwait2", epoll_finely, write_channel, make_pipe},
    {"copied_eventfd", read_channel, write_channel, copy_eventfd},
    {"high_descriptor", read_channel, write_channel, make_high_pipe},
    {"reused_descriptor", read_channel, write_channel, reuse_number},
    {"tcp", read_channel, write_channel, make_connection},
};

static void *work(void *hitch) {
    pthread_setname_np(pthread_self(), "worker");
    ((const struct hitch *)hitch)->on_worker();
    return NULL;
}

static void provoke(const struct hitch *hitch) {
    int64_t start_ns = now_ns();
    int64_t delay_before_ns = run_delay_ns();
    worker = 0;
    done = 0;
    if (hitch->prepare)
        hitch->prepare();
    if (hitch->on_worker)
        REQUIRE(!pthread_create(&worker, NULL, work, (void *)hitch) && !sem_wait(&holding));
    hitch->on_main();
    if (worker)
        pthread_join(worker, NULL);
    printf("%s %lld\n", hitch->name, (long long)(start_ns + now_ns()) / 2);
    fflush(stdout);
    fprintf(stderr, "run_delay %s %lld\n", hitch->name, (long long)(run_delay_ns() - delay_before_ns));
}

static void draw(SDL_Window *window, int frames) {
    while (frames--) {
        work_for(MS);
        wait_for_tick(PERIOD_MS * MS);
        SDL_UpdateWindowSurface(window);
    }
}

int main(int count, char **words) {
    REQUIRE(!sem_init(&holding, 0, 0) && !sem_init(&semaphore, 0, 0) && !pthread_barrier_init(&barrier, NULL, 2));
    REQUIRE(mtx_init(&c11_mutex, mtx_plain) == thrd_success && cnd_init(&c11_condition) == thrd_success);
    REQUIRE(!SDL_Init(SDL_INIT_VIDEO));
    SDL_Window *window = SDL_CreateWindow("hitches", 0, 0, 32, 32, 0);
    REQUIRE(window && SDL_GetWindowSurface(window));
    draw(window, 40);
    for (int word = 1; word < count; word++) {
        for (size_t index = 0; index < sizeof HITCHES / sizeof *HITCHES; index++)
            if (!strcmp(words[word], HITCHES[index].name))
                provoke(&HITCHES[index]);
        draw(window, 6);
    }
    return 0;
}
