/* What dlopen, dlsym and dlerror say. */
#include <dlfcn.h>

#include "scene.h"

static void absent_functions(void) {
    SEE(dlerror() != NULL);
    SEE(dlsym(RTLD_DEFAULT, "SDL_RenderPresent") != NULL);
    SEE(dlsym(RTLD_DEFAULT, "glXSwapBuffers") != NULL);
    SEE(dlsym(RTLD_DEFAULT, "vkGetInstanceProcAddr") != NULL);
    SEE(dlsym(RTLD_NEXT, "jd_frame") != NULL);
    present_some();
    puts(dlerror());
    SEE(dlopen("libabsent.so", RTLD_NOW) != NULL);
    puts(dlerror());
}

static void same_addresses(void) {
    void *display = dlopen("libdisplay.so", RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(display);
    SEE(dlsym(display, "eglSwapBuffers") == (void *)eglSwapBuffers);
    SEE(dlsym(RTLD_DEFAULT, "eglSwapBuffers") == (void *)eglSwapBuffers);
    SEE(dlsym(RTLD_NEXT, "eglSwapBuffers") == (void *)eglSwapBuffers);
    SEE(dlsym(RTLD_DEFAULT, "read") == (void *)read);
    SEE(dlsym(display, "glFinish") != NULL);
}

/* Only this program's RUNPATH leads to the library. */
static void *use_plugin(void *failures) {
    for (int round = 0; round < 50; round++) {
        void *plugin = dlopen("libplugin.so", RTLD_NOW);
        REQUIRE(plugin);
        int (*finish)(void) = (int (*)(void))dlsym(plugin, "glFinish");
        *(int *)failures += finish() != 42 || dlclose(plugin);
    }
    return NULL;
}

static void load_and_unload(void) {
    int failures[2] = {0};
    pthread_t other = start_thread(use_plugin, &failures[0]);
    use_plugin(&failures[1]);
    join(other);
    SEE(failures[0] + failures[1]);
    SEE(dlopen("libplugin.so", RTLD_NOW | RTLD_NOLOAD) != NULL);
}

PLAY(SCENE(absent_functions), SCENE(same_addresses), SCENE(load_and_unload))
