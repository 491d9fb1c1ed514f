/* Presents a few frames and then goes wrong.   hangs CASE */
#include <judder.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER, cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void draw(int frames) {
    while (frames--) {
        wait_for_tick(20 * MS);
        jd_frame();
    }
}

static NAMED void lock_both(pthread_mutex_t *first, pthread_mutex_t *second) {
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(second);
}

static void *load(void *unused) {
    pthread_setname_np(pthread_self(), "loader");
    lock_both(&cache_lock, &world_lock);
    return unused;
}

static void deadlock(void) {
    pthread_t loader;
    REQUIRE(printf("%p %p\n", (void *)&world_lock, (void *)&cache_lock) > 0 && !fflush(stdout));
    REQUIRE(!pthread_barrier_init(&both_hold_one, NULL, 2) && !pthread_create(&loader, NULL, load, NULL));
    lock_both(&world_lock, &cache_lock);
}

static void relock(void) {
    pthread_mutex_lock(&world_lock);
    pthread_mutex_lock(&world_lock);
}

static NAMED void hang_after_rest(void) {
    jd_set_moving(NULL, 0);
    usleep(100000);
    jd_set_moving(NULL, 1);
    pause();
}

static NAMED void work_in_private(void) {
    work_for(300 * MS);
}

static void twice(void) {
    jd_op("handover", 0);
    jd_pause_begin("sweep");
    usleep(700000);
    jd_pause_end();
    draw(5);
    usleep(700000);
}

/* A futex wait that nobody ends, made where no wrapper sees it. */
static NAMED void unseen(void) {
    int never = 0;
    struct timespec timeout = to_timespec(400 * MS);
    register struct timespec *fourth __asm__("r10") = &timeout;
    long call = SYS_futex;
    __asm__ volatile("syscall" : "+a"(call) : "D"(&never), "S"(0), "d"(0), "r"(fourth) : "rcx", "r11", "memory");
}

static NAMED void capture(void) {
    usleep(400000);
}

/* The moving state is dropped around one frame, in which the program stalls. */
static void slip(void) {
    jd_set_moving(NULL, 0);
    capture();
    jd_frame();
    jd_set_moving(NULL, 1);
    capture();
}

static void present_static(void) {
    jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .flags = JD_FRAME_STATIC});
}

/* Two scrolls end, which only the flags of later presents tell. The third stalls, and drops its flag just once. */
static void scrolls(void) {
    for (int scroll = 0; scroll < 3; scroll++) {
        usleep(600000);
        present_static();
        if (scroll < 2)
            present_static();
        draw(10);
    }
}

static void *draw_overlay(void *unused) {
    for (;;) {
        wait_for_tick(20 * MS);
        jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .stream = "overlay"});
    }
    return unused;
}

static NAMED void hang_beside_overlay(void) {
    pthread_t overlay;
    REQUIRE(!pthread_create(&overlay, NULL, draw_overlay, NULL));
    pause();
}

static void *exit_on_request(void *signals) {
    int number;
    sigwait(signals, &number);
    exit(0);
}

static void hang_until_asked(void) {
    static sigset_t signals;
    pthread_t handler;
    sigaddset(&signals, SIGTERM);
    REQUIRE(!pthread_sigmask(SIG_BLOCK, &signals, NULL) && !pthread_create(&handler, NULL, exit_on_request, &signals));
    pause();
}

static void exit_slowly(void) {
    usleep(1300000);
    exit(0);
}

/* Its clock steps back by a second for 30 frames, one of which stalls. */
static void step_back(void) {
    for (int frame = 0; frame < 40; frame++) {
        wait_for_tick(20 * MS);
        if (frame == 15)
            capture();
        jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info),
                                              .time_ns = now_ns() - (frame < 30 ? 1000 * MS : 0)});
    }
}

static void draw_until_told(void) {
    REQUIRE(printf("%d\n", getpid()) > 0 && !fflush(stdout));
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0))
        draw(1);
}

static void switch_windows(void) {
    alarm(1);
    draw_overlay(NULL);
}

static void draw_beside_a_fork(void) {
    pid_t child = fork();
    if (!child) {
        usleep(1000000);
        _exit(0);
    }
    REQUIRE(printf("%d\n", child) > 0);
    draw(60);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"deadlock", deadlock},
                 {"relock", relock},
                 {"after_rest", hang_after_rest},
                 {"private", work_in_private},
                 {"twice", twice},
                 {"unseen", unseen},
                 {"slip", slip},
                 {"scrolls", scrolls},
                 {"beside_overlay", hang_beside_overlay},
                 {"switch_windows", switch_windows},
                 {"until_asked", hang_until_asked},
                 {"exit_slowly", exit_slowly},
                 {"step_back", step_back},
                 {"until_told", draw_until_told},
                 {"fork", draw_beside_a_fork}};
    REQUIRE(count > 1);
    if (!strcmp(words[1], "private"))
        REQUIRE(!prctl(PR_SET_DUMPABLE, 0));
    draw(20);
    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++)
        if (!strcmp(words[1], CASES[index].name))
            CASES[index].run();
    draw(5);
    return 0;
}
