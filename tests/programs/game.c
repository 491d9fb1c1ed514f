/* Stands for the reader's own program when the manual's commands are run: three seconds at 60 Hz, whatever the
 * arguments.
 *
 * Built with -DUNMODIFIED it presents through SDL and knows nothing of judder. Otherwise it links libjudder.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "loop.h"

#ifdef UNMODIFIED
#include <SDL.h>

static void present(void) {
    static SDL_Window *window;
    if (!window) {
        REQUIRE(!SDL_Init(SDL_INIT_VIDEO));
        window = SDL_CreateWindow("game", 0, 0, 32, 32, 0);
        REQUIRE(window && SDL_GetWindowSurface(window));
    }
    SDL_UpdateWindowSurface(window);
}
#else
#include <judder.h>

static void present(void) {
    jd_frame();
}
#endif

enum { FRAMES = 180, FRAMES_IN_A_ROOM = 50 };

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static sem_t room_entered;

static NAMED void unpack_room(void) {
    work_for(45 * MS);
}

static void *load_rooms(void *unused) {
    prctl(PR_SET_NAME, "loader");
    while (!sem_wait(&room_entered)) {
        pthread_mutex_lock(&world);
        unpack_room();
        pthread_mutex_unlock(&world);
    }
    return unused;
}

static NAMED void draw_world(void) {
    pthread_mutex_lock(&world);
    work_for(MS / 2);
    pthread_mutex_unlock(&world);
}

int main(void) {
    pthread_t loader;
    REQUIRE(!sem_init(&room_entered, 0, 0) && !pthread_create(&loader, NULL, load_rooms, NULL));
    for (int frame = 1; frame <= FRAMES; frame++) {
        draw_world();
        if (frame % FRAMES_IN_A_ROOM == 0)
            sem_post(&room_entered);
        wait_for_tick(1000 * MS / 60);
        present();
    }
    return 0;
}
