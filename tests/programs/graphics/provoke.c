/* Preloaded into an SDL game, this makes it hitch in known ways.
 *
 * After those of provocations.h it prints "calm PID", so that the test may add a hitch from
 * outside, and "done" some frames after the game has been stopped and continued.
 */
#include <dlfcn.h>
#include <signal.h>

enum { CALM_FRAMES = 140, FRAMES_BETWEEN = 25, HITCH_MS = 600 };

#include "provocations.h"

static volatile sig_atomic_t continued;

static void note_continued(int number) {
    (void)number;
    continued = 1;
}

static void provoke(size_t number) {
    if (number < PROVOCATIONS) {
        provoke_hitch(number);
    } else if (number == PROVOCATIONS) {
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
