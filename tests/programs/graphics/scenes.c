/* Presents to the mock driver in one of several ways. It also builds as a plug-in for host.c.
 *
 *   scenes SCENE
 *
 * As a hitch begins it prints "NAME TIME_NS".
 */
#include <dlfcn.h>
#include <string.h>

#include "../loop.h"
#include "mock.h"

enum { PRESENTS = 20, WINDOW = 0x100, OTHER_WINDOW = 0x200 };
enum { POINTER_SET_CURSOR = 0, SURFACE_ATTACH = 1, SURFACE_COMMIT = 6 };

typedef void swap_function(void *display, uintptr_t drawable);

static void swap_with(void *function) {
    REQUIRE(function);
    for (int frame = 0; frame < PRESENTS; frame++)
        ((swap_function *)function)(NULL, WINDOW);
    REQUIRE(mock_presents() == PRESENTS);
}

static void linked(void) {
    for (int frame = 0; frame < PRESENTS; frame++)
        glXSwapBuffers(NULL, WINDOW);
}

static void by_table(void) {
    static void *volatile table[] = {(void *)eglSwapBuffers};
    swap_with(table[0]);
}

static void by_dlsym(void) {
    swap_with(dlsym(dlopen("libmock.so", RTLD_NOW), "eglSwapBuffers"));
}

static void by_glx_lookup(void) {
    REQUIRE(!glXGetProcAddress("glFinish"));
    swap_with(glXGetProcAddress("glXSwapBuffers"));
}

static void by_egl_lookup(void) {
    /* Some programs look a function up each time they call it. */
    for (int lookup = 0; lookup < 1000; lookup++)
        eglGetProcAddress("eglSwapBuffersWithDamageKHR");
    swap_with(eglGetProcAddress("eglSwapBuffersWithDamageKHR"));
}

static void nested(void) {
    for (int frame = 0; frame < PRESENTS; frame++)
        SDL_GL_SwapWindow(WINDOW);
}

static void two_windows(void) {
    for (int frame = 0; frame < PRESENTS; frame++) {
        eglSwapBuffers(NULL, WINDOW);
        if (frame % 2)
            eglSwapBuffers(NULL, OTHER_WINDOW);
    }
}

static void remade_glx(void) {
    for (uintptr_t frame = 0; frame < PRESENTS; frame++) {
        glXSwapBuffers(NULL, WINDOW + frame);
        glXDestroyWindow(NULL, WINDOW + frame);
    }
}

static void remade_egl(void) {
    for (uintptr_t frame = 0; frame < PRESENTS; frame++) {
        eglSwapBuffers(NULL, WINDOW + frame);
        eglDestroySurface(NULL, WINDOW + frame);
    }
}

static void failing_egl(void) {
    for (int frame = 0; frame < PRESENTS; frame++)
        REQUIRE(eglSwapBuffers(NULL, WINDOW) && !eglSwapBuffers(NULL, 0));
}

static void play_calmly(void) {
    for (int frame = 0; frame < PRESENTS; frame++) {
        wait_for_tick(5 * MS);
        glXSwapBuffers(NULL, WINDOW);
    }
}

static void begin_hitch(const char *name, void (*block)(int64_t)) {
    play_calmly();
    printf("%s %lld\n", name, (long long)now_ns());
    block(400 * MS);
}

static void blocked(void) {
    begin_hitch("swap", mock_block_unseen);
    glXSwapBuffers(NULL, WINDOW);
    begin_hitch("simulated-vsync", mock_block_asleep);
    glXSwapBuffers(NULL, WINDOW);
    begin_hitch("finish", mock_block_unseen);
    glFinish();
    begin_hitch("fence", mock_block_asleep);
    glClientWaitSync(NULL, 0, UINT64_MAX);
    play_calmly();
}

static void compiling(void) {
    begin_hitch("shader", mock_block_asleep);
    glCompileShader(1);
    begin_hitch("pipeline", mock_block_asleep);
    glLinkProgram(1);
    play_calmly();
}

static const char *const SURFACE_INTERFACE = "wl_surface";
static const char *const POINTER_INTERFACE = "wl_pointer";

static void commit(struct mock_proxy *surface, const char *buffer) {
    wl_proxy_marshal_flags(surface, SURFACE_ATTACH, NULL, 1, 0, buffer, 0, 0);
    wl_proxy_marshal_flags(surface, SURFACE_COMMIT, NULL, 1, 0);
}

static void commits(void) {
    struct mock_proxy window = {&SURFACE_INTERFACE};
    struct mock_proxy cursor = {&SURFACE_INTERFACE};
    struct mock_proxy pointer = {&POINTER_INTERFACE};
    for (int frame = 0; frame < PRESENTS; frame++) {
        commit(&window, "pixels");
        wl_proxy_marshal_flags(&window, SURFACE_COMMIT, NULL, 1, 0);
        wl_proxy_marshal_flags(&pointer, POINTER_SET_CURSOR, NULL, 1, 0, frame, &cursor, 0, 0);
        commit(&cursor, "arrow");
    }
    commit(&window, NULL);
}

static void decorated(void) {
    struct mock_proxy title_bar = {&SURFACE_INTERFACE};
    for (int frame = 0; frame < PRESENTS; frame++) {
        eglSwapBuffers(NULL, WINDOW);
        commit(&title_bar, "pixels");
    }
}

static void controller(void) {
    for (int frame = 0; frame < PRESENTS; frame++) {
        printf("%.3f\n", control_step(frame, 2, 3, 4, 5, 6, 7, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.25L));
        glXSwapBuffers(NULL, WINDOW);
        glXSwapBuffers(NULL, WINDOW);
        glFinish();
        nanosleep(&(struct timespec){0, 1000}, NULL);
    }
}

#define SCENE(function) \
    { #function, function }

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } SCENES[] = {SCENE(linked),    SCENE(by_table),    SCENE(by_dlsym),   SCENE(by_glx_lookup), SCENE(by_egl_lookup),
                  SCENE(nested),    SCENE(two_windows), SCENE(remade_glx), SCENE(remade_egl),    SCENE(blocked),
                  SCENE(compiling), SCENE(commits),     SCENE(decorated),  SCENE(controller),    SCENE(failing_egl)};
    for (size_t index = 0; count == 2 && index < sizeof SCENES / sizeof *SCENES; index++) {
        if (!strcmp(words[1], SCENES[index].name)) {
            SCENES[index].play();
            return 0;
        }
    }
    return 2;
}
