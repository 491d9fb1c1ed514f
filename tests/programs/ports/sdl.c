#include "SDL.h"

static struct SDL_Window { int width, height; } only_window;

int SDL_Init(unsigned flags) {
    return flags == SDL_INIT_VIDEO ? 0 : -1;
}

SDL_Window *SDL_CreateWindow(const char *title, int x, int y, int width, int height, unsigned flags) {
    (void)title, (void)x, (void)y, (void)flags;
    only_window = (SDL_Window){width, height};
    return &only_window;
}

void *SDL_GetWindowSurface(SDL_Window *window) {
    return window;
}

int SDL_UpdateWindowSurface(SDL_Window *window) {
    return window == &only_window ? 0 : -1;
}
