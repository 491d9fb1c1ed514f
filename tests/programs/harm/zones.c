/* Threads that share nothing but judder's table of names and, one after the other, its rings. */
#include <judder.h>

#include "scene.h"

/* Copies of this have sites of their own with the same name and line. */
#define MARK_ZONES()                             \
    for (int round = 0; round < 2000; round++) { \
        JD_ZONE("step");                         \
    }
#define TWO_ROUTINES(first, second)     \
    static void *first(void *unused) {  \
        MARK_ZONES();                   \
        return unused;                  \
    }                                   \
    static void *second(void *unused) { \
        usleep(30000);                  \
        MARK_ZONES();                   \
        return unused;                  \
    }

TWO_ROUTINES(mark_early, mark_late)

static void unrelated_threads(void) {
    pthread_t late = start_thread(mark_late, NULL);
    pthread_t early = start_thread(mark_early, NULL);
    join(late);
    join(early);
}

PLAY(SCENE(unrelated_threads))
