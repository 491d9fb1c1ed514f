/* A game on the stand-in for Wine:   game esync|fsync|ntsync
 *
 * In each scene, a thread with the scene's name sleeps, and then ends the wait of the game's thread. */
#include <judder.h>
#include <pthread.h>

#include "ntdll.h"

enum { FRAME_US = 8000, STALL_US = 100000, FIRST_FRAME = 20, FRAMES_APART = 5 };

static const struct scene {
    const char *name;
    bool (*signal)(enum object);
    void (*wait)(int, const enum object *);
    int count;
    enum object objects[2]; /* the worker signals the last */
    int own_stall_us;       /* for which the game sleeps before it waits */
} SCENES[] = {
    {"event", signal_object, wait_for_any, 1, {EVENT}, 0},
    {"semaphore", signal_object, wait_for_any, 1, {SEMAPHORE}, 0},
    {"mutex", signal_object, wait_for_any, 1, {MUTEX}, 0},
    {"any", signal_object, wait_for_any, 2, {SEMAPHORE, EVENT}, 0},
    {"all", signal_object, wait_for_all, 2, {OTHER_EVENT, EVENT}, 0},
    {"copy", signal_by_second_handle, wait_for_any, 1, {EVENT}, 0},
    {"message", signal_through_server, wait_for_any, 1, {EVENT}, 0},
    {"innocent", signal_object, wait_for_any, 1, {MUTEX}, STALL_US - FRAME_US},
};

static void wait_for(enum object object) {
    wait_for_any(1, &object);
}

static void *work(void *argument) {
    const struct scene *scene = argument;
    enum object object = scene->objects[scene->count - 1];
    pthread_setname_np(pthread_self(), scene->name);
    wait_for(GO);
    if (object == MUTEX)
        wait_for(MUTEX);
    signal_object(HELD);
    usleep(STALL_US);
    scene->signal(object);
    return NULL;
}

/* It signals early in each wait: an object that nobody waits on, and the first of those that "all" waits on. */
static void *be_decoy(void *argument) {
    const struct scene *scene = argument;
    pthread_setname_np(pthread_self(), "decoy");
    usleep(FRAME_US);
    signal_object(scene->wait == wait_for_all ? OTHER_EVENT : UNHEEDED);
    return NULL;
}

static void play(const struct scene *scene) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)scene);
    signal_object(GO);
    wait_for(HELD);
    pthread_create(&thread, NULL, be_decoy, (void *)scene);
    if (scene->own_stall_us)
        usleep((useconds_t)scene->own_stall_us);
    scene->wait(scene->count, scene->objects);
    if (scene->objects[0] == MUTEX)
        signal_object(MUTEX);
}

int main(int count, char **arguments) {
    __wine_main(arguments[count - 1]);
    for (int frame = -FIRST_FRAME; frame < (int)(sizeof SCENES / sizeof *SCENES) * FRAMES_APART; frame++) {
        if (frame >= 0 && frame % FRAMES_APART == 0)
            play(&SCENES[frame / FRAMES_APART]);
        jd_frame();
        usleep(FRAME_US);
    }
    return 0;
}
