/* Presents through SDL at a steady rate, and knows nothing of judder.
 *
 *   steady PRESENTS [HZ [abort|kill]]
 *
 * It prints "running" after its tenth present. With 0 presents it never ends.
 */
#include <SDL.h>
#include <signal.h>
#include <sys/resource.h>

#include "loop.h"

int main(int count, char **words) {
    REQUIRE(count > 1 && !SDL_Init(SDL_INIT_VIDEO));
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    long presents = strtol(words[1], NULL, 10);
    long hz = count > 2 ? strtol(words[2], NULL, 10) : 100;
    SDL_Window *window = SDL_CreateWindow("steady", 0, 0, 32, 32, 0);
    REQUIRE(window && SDL_GetWindowSurface(window));
    for (long done = 1; !presents || done <= presents; done++) {
        wait_for_tick(1000 * MS / hz);
        SDL_UpdateWindowSurface(window);
        if (done == 10)
            REQUIRE(puts("running") >= 0 && !fflush(stdout));
    }
    if (count > 3) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(words[3][0] == 'a' ? SIGABRT : SIGKILL);
    }
    return 0;
}
