/* Draws on X11 windows through the real GLX and EGL.
 *
 *   windows glx|egl    30 presents to a window that is made anew twice, and 15 to another
 *   windows uneven     80 presents, from 10 to 90 ms apart
 */
#include <EGL/egl.h>
#include <GL/glx.h>
#include <string.h>
#include <unistd.h>

#include "../loop.h"

static Display *display;
static EGLDisplay egl; /* null for GLX */
static EGLConfig egl_config;
static void *context;

struct view {
    Window window;
    EGLSurface surface;
};

static void start_glx(void) {
    XVisualInfo wanted = {.visualid = XVisualIDFromVisual(DefaultVisual(display, 0))};
    XVisualInfo *visual = XGetVisualInfo(display, VisualIDMask, &wanted, &(int){0});
    context = glXCreateContext(display, visual, NULL, True);
    XFree(visual);
}

static void start_egl(void) {
    egl = eglGetDisplay(display);
    REQUIRE(eglInitialize(egl, NULL, NULL));
    REQUIRE(eglChooseConfig(egl, (EGLint[]){EGL_RED_SIZE, 8, EGL_NONE}, &egl_config, 1, &(EGLint){0}));
    context = eglCreateContext(egl, egl_config, EGL_NO_CONTEXT, NULL);
}

static struct view open_view(void) {
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 64, 0, 0, 0);
    XMapWindow(display, window);
    return (struct view){window, egl ? eglCreateWindowSurface(egl, egl_config, window, NULL) : NULL};
}

static void close_view(struct view view) {
    if (egl)
        REQUIRE(eglMakeCurrent(egl, NULL, NULL, NULL) && eglDestroySurface(egl, view.surface));
    else
        REQUIRE(glXMakeCurrent(display, None, NULL));
    XDestroyWindow(display, view.window);
}

static void draw(struct view view) {
    REQUIRE(egl ? (int)eglMakeCurrent(egl, view.surface, view.surface, context)
                : glXMakeCurrent(display, view.window, context));
    glClear(GL_COLOR_BUFFER_BIT);
    if (egl)
        eglSwapBuffers(egl, view.surface);
    else
        glXSwapBuffers(display, view.window);
}

int main(int count, char **words) {
    display = XOpenDisplay(NULL);
    REQUIRE(count == 2 && display);
    (strcmp(words[1], "egl") ? start_glx : start_egl)();
    REQUIRE(context);
    struct view lasting = open_view();
    if (!strcmp(words[1], "uneven")) {
        for (unsigned frame = 0; frame < 80; frame++) {
            usleep((10 + frame * 37 % 81) * 1000);
            draw(lasting);
        }
        return 0;
    }
    for (int round = 0; round < 3; round++) {
        struct view brief = open_view();
        for (int frame = 0; frame < 10; frame++) {
            draw(brief);
            if (frame % 2)
                draw(lasting);
        }
        close_view(brief);
    }
    return 0;
}
