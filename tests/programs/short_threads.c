/* Runs that many threads, one after another, each with a name of its own.   short_threads COUNT */
#include <judder.h>
#include <pthread.h>

#include "loop.h"

static void *job(void *number) {
    char name[16];
    snprintf(name, sizeof name, "job-%d", *(int *)number);
    pthread_setname_np(pthread_self(), name);
    return NULL;
}

int main(int count, char **words) {
    REQUIRE(count == 2);
    for (int number = 0; number < strtol(words[1], NULL, 10); number++) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, job, &number) && !pthread_join(thread, NULL));
        if (number % 100 == 0) {
            wait_for_tick(5 * MS);
            jd_frame();
        }
    }
    return 0;
}
