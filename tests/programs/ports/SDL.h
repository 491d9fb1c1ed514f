/* As much of SDL as the tests' programs use, for processors whose SDL is not installed. */
#pragma once

#include <string.h>

enum { SDL_INIT_VIDEO = 0x20 };

typedef struct SDL_Window SDL_Window;

int SDL_Init(unsigned flags);
SDL_Window *SDL_CreateWindow(const char *title, int x, int y, int width, int height, unsigned flags);
void *SDL_GetWindowSurface(SDL_Window *window);
int SDL_UpdateWindowSurface(SDL_Window *window);
