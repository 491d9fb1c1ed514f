/* A 50 Hz loop with two freezes, in which every name that a program can give is markup or an escape.
 *
 * The longer freeze is a wait for a thread that sleeps with the lock, so a busy machine does not change its cause. */
#include <judder.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "loop.h"

#define MARKUP "</script><img src=//x onerror=alert(1)><!--\"'&amp;"

JD_TRACE_RECORDED(loading, "Levels");
JD_COUNTER(tiles, MARKUP);

static pthread_mutex_t level_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t level_locked;

#line 100 "<svg onload=alert(2)>.c"

NAMED static void read_level(void) __asm__("\"<img src=x onerror=alert(3)>\"");
NAMED static void read_level(void) {
    JD_ZONE("zone" MARKUP);
    jd_trace(loading, "trace%s\x1b[1;31m\xe2\x80\xae\xff", MARKUP);
    jd_count(tiles, 4321);
    usleep(900000);
}

NAMED static void *load_level(void *unused) {
    pthread_setname_np(pthread_self(), "</script><b>\x1b[m");
    pthread_mutex_lock(&level_lock);
    sem_post(&level_locked);
    read_level();
    pthread_mutex_unlock(&level_lock);
    return unused;
}

NAMED static void enter_level(void) {
    pthread_t loader;
    jd_op("op" MARKUP "\n", 2048);
    REQUIRE(!sem_init(&level_locked, 0, 0) && !pthread_create(&loader, NULL, load_level, NULL));
    while (sem_wait(&level_locked)) {
    }
    pthread_mutex_lock(&level_lock);
    pthread_mutex_unlock(&level_lock);
    pthread_join(loader, NULL);
}

NAMED static void take_a_nap(void) {
    usleep(400000);
}

NAMED static void update(void) {
    jd_count(tiles, 1);
    work_for(2 * MS);
}

/* With the word "calm" it loads no level. */
int main(int count, char **words) {
    int is_calm = count > 1 && !strcmp(words[1], "calm");
    jd_set_fact("fact" MARKUP, "__proto__");
    for (int frame = 0; frame < 110; frame++) {
        update();
        if (frame == 40)
            take_a_nap();
        if (frame == 60 && !is_calm)
            enter_level();
        wait_for_tick(20 * MS);
        jd_frame();
    }
    return 0;
}
