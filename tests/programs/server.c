/* A game asks a forked server once a frame. Twice, the server's answer waits for a lock that a job holds. */
#include <judder.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

enum { FRAMES = 120 };

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, locked;
static int sockets[2];

static NAMED void flush_table(void) {
    usleep(200000);
}

static NAMED void *compact(void *unused) {
    pthread_setname_np(pthread_self(), "compactor");
    while (!sem_wait(&asked)) {
        pthread_mutex_lock(&table);
        sem_post(&locked);
        flush_table();
        pthread_mutex_unlock(&table);
    }
    return unused;
}

static NAMED void *answer(void *unused) {
    pthread_setname_np(pthread_self(), "requests");
    for (char is_slow; read(sockets[1], &is_slow, 1) == 1;) {
        if (is_slow)
            REQUIRE(!sem_post(&asked) && !sem_wait(&locked));
        pthread_mutex_lock(&table);
        pthread_mutex_unlock(&table);
        REQUIRE(write(sockets[1], &is_slow, 1) == 1);
    }
    return unused;
}

static int serve(void) {
    pthread_t compactor, requests;
    close(sockets[0]);
    prctl(PR_SET_NAME, "world");
    REQUIRE(!pthread_create(&compactor, NULL, compact, NULL) && !pthread_create(&requests, NULL, answer, NULL));
    return pthread_join(requests, NULL);
}

static NAMED void ask(char is_slow) {
    REQUIRE(write(sockets[0], &is_slow, 1) == 1 && read(sockets[0], &is_slow, 1) == 1);
}

int main(void) {
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) && !sem_init(&asked, 0, 0) && !sem_init(&locked, 0, 0));
    if (!fork())
        return serve();
    for (int frame = 0; frame < FRAMES; frame++) {
        ask(frame == 70 || frame == 100);
        wait_for_tick(10 * MS);
        jd_frame();
    }
    close(sockets[0]);
    return wait(NULL) < 0;
}
