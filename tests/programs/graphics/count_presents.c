/* Preloaded into an SDL game, this prints a mark for each present. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

void SDL_RenderPresent(void *renderer) {
    ((void (*)(void *))dlsym(RTLD_NEXT, "SDL_RenderPresent"))(renderer);
    dprintf(STDOUT_FILENO, "<present>");
}
