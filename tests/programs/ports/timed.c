/* Makes one frame late in each call that takes a time, and prints the call's name and a time inside that frame.
 * On a 32-bit processor these calls have other names where time_t has 64 bits. */
#include <SDL.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/select.h>
#include <unistd.h>

#include "../loop.h"

#define LENGTH_NS (150 * MS)

static SDL_Window *window;

static void draw(int frames) {
    while (frames--) {
        wait_for_tick(20 * MS);
        SDL_UpdateWindowSurface(window);
    }
}

#define LATE_IN(function, ...)                                                 \
    do {                                                                       \
        int64_t start_ns = now_ns();                                           \
        until = to_timespec(start_ns + LENGTH_NS);                             \
        function(__VA_ARGS__);                                                 \
        REQUIRE(now_ns() - start_ns >= LENGTH_NS);                             \
        printf("%s %lld\n", #function, (long long)(start_ns + LENGTH_NS / 2)); \
        draw(3);                                                               \
    } while (0)

int main(void) {
    struct timespec until;
    struct timespec length = to_timespec(LENGTH_NS);
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    sem_t semaphore;
    int ends[2];
    REQUIRE(!sem_init(&semaphore, 0, 0) && !pipe(ends) && !pthread_mutex_lock(&mutex));
    window = SDL_CreateWindow("timed", 0, 0, 1, 1, 0);
    draw(20);
    LATE_IN(nanosleep, &length, NULL);
    LATE_IN(clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    LATE_IN(pthread_cond_clockwait, &condition, &mutex, CLOCK_MONOTONIC, &until);
    LATE_IN(sem_clockwait, &semaphore, CLOCK_MONOTONIC, &until);
    LATE_IN(ppoll, &(struct pollfd){ends[0], POLLIN, 0}, 1, &length, NULL);
    LATE_IN(select, 0, NULL, NULL, NULL, &(struct timeval){0, LENGTH_NS / 1000});
    return 0;
}
