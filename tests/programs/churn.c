/* Makes events and short-lived threads in rounds. After each it prints its pid, and waits for a line of input.
 *
 *   churn ROUNDS
 *
 * A round has 1,250 frames, 2,500 threads that contend for a lock, and 2.5 million zones, each of which is two events.
 */
#include <judder.h>
#include <pthread.h>
#include <unistd.h>

#include "loop.h"

enum { FRAMES = 1250, THREADS_IN_FRAME = 2, ZONES_IN_FRAME = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static NAMED void *contend(void *unused) {
    JD_ZONE("job");
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

static NAMED void draw(void) {
    pthread_t threads[THREADS_IN_FRAME];
    pthread_mutex_lock(&lock);
    for (int index = 0; index < THREADS_IN_FRAME; index++)
        REQUIRE(!pthread_create(&threads[index], NULL, contend, NULL));
    for (int zone = 0; zone < ZONES_IN_FRAME; zone++) {
        JD_ZONE("step");
    }
    wait_for_tick(MS);
    pthread_mutex_unlock(&lock);
    for (int index = 0; index < THREADS_IN_FRAME; index++)
        pthread_join(threads[index], NULL);
    jd_frame();
}

int main(int count, char **words) {
    REQUIRE(count == 2);
    for (long rounds = strtol(words[1], NULL, 10); rounds--;) {
        for (int frame = 0; frame < FRAMES; frame++)
            draw();
        REQUIRE(printf("%d\n", getpid()) > 0 && !fflush(stdout) && getchar() == '\n');
    }
    return 0;
}
