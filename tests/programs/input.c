/* A game at 50 Hz that is slow to handle a key. Eight keys come at uneven times, and other events in every frame. */
#include <SDL.h>
#include <unistd.h>

#include "loop.h"

static NAMED void handle_key(void) {
    usleep(100000);
}

int main(void) {
    REQUIRE(!SDL_Init(SDL_INIT_VIDEO));
    SDL_Window *window = SDL_CreateWindow("input", 0, 0, 32, 32, 0);
    REQUIRE(window && SDL_GetWindowSurface(window));
    for (int frame = 0, keys = 0, next_key = 30; frame < 85; frame++) {
        SDL_Event event = {.type = frame % 2 ? SDL_USEREVENT : SDL_CONTROLLERDEVICEADDED};
        if (frame == next_key && keys < 8) {
            event.type = SDL_KEYDOWN;
            next_key += 3 + keys++ * 3 % 7;
        }
        SDL_PushEvent(&event);
        while (SDL_PollEvent(&event))
            if (event.type == SDL_KEYDOWN)
                handle_key();
        wait_for_tick(20 * MS);
        SDL_UpdateWindowSurface(window);
    }
    SDL_Quit();
    return 0;
}
