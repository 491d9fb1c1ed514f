/* Preloaded into an SDL game, this makes it hitch in known ways.
 *
 * As each hitch begins it prints "hitch NAME TIME_NS". Then it prints "calm PID", so that the test may add a hitch from
 * outside, and "done" some frames after the game has been stopped and continued.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "../loop.h"

enum { CALM_FRAMES = 140, FRAMES_BETWEEN = 25, HITCH_MS = 600 };

static pthread_mutex_t level_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t level_locked;
static volatile sig_atomic_t continued;

NAMED static void take_a_nap(void) {
    usleep(HITCH_MS * 1000);
}

NAMED static void plan_routes(void) {
    work_for(HITCH_MS * MS);
}

NAMED static void *load_level(void *unused) {
    pthread_setname_np(pthread_self(), "loader");
    pthread_mutex_lock(&level_lock);
    sem_post(&level_locked);
    work_for(HITCH_MS * MS);
    pthread_mutex_unlock(&level_lock);
    return unused;
}

NAMED static void enter_level(void) {
    pthread_t loader;
    REQUIRE(!sem_init(&level_locked, 0, 0) && !pthread_create(&loader, NULL, load_level, NULL));
    while (sem_wait(&level_locked)) {
    }
    pthread_mutex_lock(&level_lock);
    pthread_mutex_unlock(&level_lock);
    pthread_detach(loader);
}

static void note_continued(int number) {
    (void)number;
    continued = 1;
}

static void provoke(size_t number) {
    static const struct {
        const char *name;
        void (*run)(void);
    } HITCHES[] = {{"sleep", take_a_nap}, {"cpu", plan_routes}, {"mutex", enter_level}};
    size_t count = sizeof HITCHES / sizeof *HITCHES;
    if (number < count) {
        dprintf(STDOUT_FILENO, "\nhitch %s %lld\n", HITCHES[number].name, (long long)now_ns());
        HITCHES[number].run();
    } else if (number == count) {
        signal(SIGCONT, note_continued);
        dprintf(STDOUT_FILENO, "\ncalm %d\n", getpid());
    } else if (continued && continued++ == 2) {
        dprintf(STDOUT_FILENO, "\ndone\n");
    }
}

/* The game calls this once a frame, outside the present. */
int SDL_RenderClear(void *renderer) {
    static size_t frames;
    if (++frames >= CALM_FRAMES && (frames - CALM_FRAMES) % FRAMES_BETWEEN == 0)
        provoke((frames - CALM_FRAMES) / FRAMES_BETWEEN);
    return ((int (*)(void *))dlsym(RTLD_NEXT, "SDL_RenderClear"))(renderer);
}
