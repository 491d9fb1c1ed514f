/* Presents a few frames and then goes wrong.   hangs CASE */
#include <judder.h>
#include <pthread.h>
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

int main(int count, char **words) {
    REQUIRE(count > 1);
    if (!strcmp(words[1], "private"))
        REQUIRE(!prctl(PR_SET_DUMPABLE, 0));
    draw(20);
    if (!strcmp(words[1], "deadlock"))
        deadlock();
    else if (!strcmp(words[1], "relock"))
        relock();
    else if (!strcmp(words[1], "after_rest"))
        hang_after_rest();
    else if (!strcmp(words[1], "private"))
        work_in_private();
    else if (!strcmp(words[1], "twice"))
        twice();
    else
        unseen();
    draw(5);
    return 0;
}
