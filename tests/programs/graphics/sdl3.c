/* Presents through SDL3: 30 times to a window that is made anew halfway, and 10 times to another window. */
#include <stdbool.h>

#include "../loop.h"

/* Declared here so that the file can be checked where SDL3 is not installed. */
enum { SDL_INIT_VIDEO = 0x20 };
bool SDL_Init(uint32_t flags);
bool SDL_CreateWindowAndRenderer(const char *title, int width, int height, uint64_t flags, void **window,
                                 void **renderer);
bool SDL_RenderPresent(void *renderer);
void SDL_DestroyRenderer(void *renderer);
void *SDL_CreateWindow(const char *title, int width, int height, uint64_t flags);
void *SDL_GetWindowSurface(void *window);
bool SDL_UpdateWindowSurface(void *window);
void SDL_DestroyWindow(void *window);

int main(void) {
    REQUIRE(SDL_Init(SDL_INIT_VIDEO));
    void *plain = SDL_CreateWindow("plain", 32, 32, 0);
    REQUIRE(plain && SDL_GetWindowSurface(plain));
    for (int round = 0; round < 2; round++) {
        void *window = NULL;
        void *renderer = NULL;
        REQUIRE(SDL_CreateWindowAndRenderer("rendered", 32, 32, 0, &window, &renderer));
        for (int frame = 0; frame < 15; frame++)
            REQUIRE(SDL_RenderPresent(renderer) && (frame % 3 || SDL_UpdateWindowSurface(plain)));
        SDL_DestroyRenderer(renderer);
        SDL_DestroyWindow(window);
    }
    return 0;
}
