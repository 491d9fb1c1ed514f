#include "inprocess/agent/graphics/hooks.h"

#include "inprocess/agent/graphics/gl_timing.h"
#include "inprocess/agent/graphics/input.h"
#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/presents.h"
#include "inprocess/agent/graphics/x11_copies.h"
#include "inprocess/agent/graphics/x11_pixmaps.h"
#include "inprocess/agent/hooking/forward.h"
#include "inprocess/agent/hooking/wide_vectors.h"

static uintptr_t present(const struct jd_call *call) {
    struct jd_driver_call driver;
    if (call->hook->source == JD_SOURCE_GLX || call->hook->source == JD_SOURCE_X11)
        jd_window_drawn((struct jd_window){(uint32_t)jd_hooked_argument(call), .api = JD_DISPLAY_X11});
    jd_driver_enter(&driver, JD_WAIT_PRESENT, call->real);
    uintptr_t result = jd_gl_timing_swap(call);
    uint64_t ticks = jd_driver_leave(&driver);
    /* Only EGL's result tells of a failure. SDL2 and SDL3 give opposite results under the same names. */
    if (call->hook->source != JD_SOURCE_EGL || (uint32_t)result)
        jd_present(call->hook->source, jd_hooked_argument(call), ticks);
    return result;
}

static uintptr_t destroy(const struct jd_call *call) {
    jd_stream_end(call->hook->source, jd_hooked_argument(call));
    return jd_call_real(call);
}

static uintptr_t await_event(const struct jd_call *call) {
    uint64_t began_ticks = jd_idle_begin();
    uintptr_t result = jd_call_real(call);
    jd_idle_end(began_ticks);
    jd_note_sdl_event(call, result);
    return result;
}

static uintptr_t op(const struct jd_call *call) {
    jd_note_op(call->hook->note);
    return jd_call_real(call);
}

/* *GetProcAddress hands out addresses that no symbol table holds. */
static uintptr_t get_proc_address(const struct jd_call *call) {
    uintptr_t found = jd_call_real(call);
    const char *name = (const char *)jd_hooked_argument(call);
    if (!found || !name)
        return found;
    if (name[0] && jd_same_text(name, jd_process.settings.frame_symbol))
        return jd_stub_for(&JD_FRAME_SYMBOL_HOOK, found);
    for (const struct jd_hook *hook = JD_GRAPHICS_HOOKS; hook->name; hook++)
        if (jd_same_text(hook->name, name))
            return jd_stub_for(hook, found);
    for (const struct jd_hook *hook = jd_gl_timing_hooks(); hook && hook->name; hook++)
        if (jd_same_text(hook->name, name))
            return jd_stub_for(hook, found);
    return found;
}

/* ---- Xlib ---- */

static uintptr_t create_pixmap(const struct jd_call *call) {
    uintptr_t id = jd_call_real(call);
    jd_x11_add_pixmap((uint32_t)id);
    return id;
}

static uintptr_t free_pixmap(const struct jd_call *call) {
    jd_x11_forget_pixmap((uint32_t)jd_hooked_argument(call));
    return jd_call_real(call);
}

static uintptr_t create_window(const struct jd_call *call) {
    uintptr_t id = jd_call_real(call);
    jd_x11_forget_pixmap((uint32_t)id);
    return id;
}

static uintptr_t put_image(const struct jd_call *call) {
    enum { X = 6, Y, WIDTH, HEIGHT };
    const uintptr_t *words = call->arguments;
    struct jd_x11_area area = {(int32_t)words[X], (int32_t)words[Y], (uint32_t)words[WIDTH], (uint32_t)words[HEIGHT]};
    uint32_t window = (uint32_t)jd_hooked_argument(call);
    return jd_x11_is_pixmap(window) || jd_x11_continues_picture(window, area) ? jd_call_real(call) : present(call);
}

static void flush(const struct jd_hook *hook, const uintptr_t *arguments) {
    (void)hook, (void)arguments;
    jd_x11_flushed();
}

static uint32_t window_or_0(uintptr_t drawable) {
    return jd_x11_is_pixmap((uint32_t)drawable) ? 0 : (uint32_t)drawable;
}

/* A copy within one window only scrolls it. */
static uintptr_t copy_area(const struct jd_call *call) {
    enum { FROM = 1, TO = 2, WIDTH = 6, HEIGHT, X, Y };
    const uintptr_t *words = call->arguments;
    if (words[FROM] != words[TO])
        jd_x11_copied(window_or_0(words[TO]), (struct jd_x11_area){(int32_t)words[X], (int32_t)words[Y],
                                                                   (uint32_t)words[WIDTH], (uint32_t)words[HEIGHT]});
    return jd_call_real(call);
}

/* The second argument is a list of windows, each with a byte after it. */
static uintptr_t swap_back_buffer(const struct jd_call *call) {
    if (call->arguments[1] && (int32_t)call->arguments[2] > 0)
        jd_x11_copied((uint32_t) * (const unsigned long *)call->arguments[1], (struct jd_x11_area){0});
    return jd_call_real(call);
}

static uintptr_t create_picture(const struct jd_call *call) {
    uintptr_t picture = jd_call_real(call);
    jd_x11_set_picture((uint32_t)picture, window_or_0(jd_hooked_argument(call)));
    return picture;
}

static uintptr_t free_picture(const struct jd_call *call) {
    jd_x11_set_picture((uint32_t)jd_hooked_argument(call), 0);
    return jd_call_real(call);
}

/* XRenderComposite has 13 arguments, of which the last four are the area. */
static void composite(const struct jd_hook *hook, const uintptr_t *arguments) {
    enum { X = 9, Y, WIDTH, HEIGHT };
    struct jd_x11_area area = {
        (int32_t)jd_forwarded_argument(arguments, X), (int32_t)jd_forwarded_argument(arguments, Y),
        (uint32_t)jd_forwarded_argument(arguments, WIDTH), (uint32_t)jd_forwarded_argument(arguments, HEIGHT)};
    jd_x11_copied(jd_x11_window_of((uint32_t)arguments[hook->argument]), area);
}

/* ---- --frame-at, and the table ---- */

static void present_symbol(void) {
    if (jd_self())
        jd_present(JD_SOURCE_SYMBOL, 0, jd_ticks());
}

/* The frame is marked on the way in: seeing an unknown function return would mean changing its stack. */
static void mark_frame(const struct jd_hook *hook, const uintptr_t *arguments) {
    (void)hook, (void)arguments;
    jd_run_keeping_wide_vectors(present_symbol);
}

const struct jd_hook JD_FRAME_SYMBOL_HOOK = {.before = mark_frame};

#define AROUND(function, action, from, index) \
    { #function, .around = (action), .source = JD_SOURCE_##from, .argument = (index) }
#define BEFORE(function, action, index) \
    { #function, .before = (action), .argument = (index) }
#define OP(function, name) \
    { #function, .around = op, .note = (name) }

const struct jd_hook JD_GRAPHICS_HOOKS[] = {
    AROUND(SDL_RenderPresent, present, SDL, 0),
    AROUND(SDL_GL_SwapWindow, present, SDL, 0),
    AROUND(SDL_UpdateWindowSurface, present, SDL, 0),
    AROUND(SDL_UpdateWindowSurfaceRects, present, SDL, 0),
    AROUND(SDL_DestroyRenderer, destroy, SDL, 0),
    AROUND(SDL_DestroyWindow, destroy, SDL, 0),
    AROUND(SDL_WaitEvent, await_event, SDL, -1),
    AROUND(SDL_WaitEventTimeout, await_event, SDL, -1),

    AROUND(glXSwapBuffers, present, GLX, 1),
    AROUND(glXDestroyWindow, destroy, GLX, 1),
    AROUND(glXGetProcAddress, get_proc_address, GLX, 0),
    AROUND(glXGetProcAddressARB, get_proc_address, GLX, 0),

    AROUND(eglSwapBuffers, present, EGL, 1),
    AROUND(eglSwapBuffersWithDamageKHR, present, EGL, 1),
    AROUND(eglSwapBuffersWithDamageEXT, present, EGL, 1),
    AROUND(eglDestroySurface, destroy, EGL, 1),
    AROUND(eglClientWaitSync, jd_gl_timing_fence, EGL, -1),
    AROUND(eglClientWaitSyncKHR, jd_gl_timing_fence, EGL, -1),
    AROUND(eglGetProcAddress, get_proc_address, EGL, 0),

    AROUND(glFinish, jd_gl_timing_fence, GLX, -1),
    AROUND(glClientWaitSync, jd_gl_timing_fence, GLX, -1),
    OP(glCompileShader, "shader"),
    OP(glCompileShaderARB, "shader"),
    OP(glLinkProgram, "pipeline"),
    OP(glLinkProgramARB, "pipeline"),
    OP(glCreateShaderProgramv, "pipeline"),
    OP(glProgramBinary, "pipeline"),

    AROUND(XPutImage, put_image, X11, 1),
    AROUND(XShmPutImage, put_image, X11, 1),
    BEFORE(XFlush, flush, -1),
    BEFORE(XSync, flush, -1),
    AROUND(XCreatePixmap, create_pixmap, X11, -1),
    AROUND(XShmCreatePixmap, create_pixmap, X11, -1),
    AROUND(XFreePixmap, free_pixmap, X11, 1),
    AROUND(XCreateWindow, create_window, X11, -1),
    AROUND(XCreateSimpleWindow, create_window, X11, -1),
    AROUND(XDestroyWindow, destroy, X11, 1),
    AROUND(XCopyArea, copy_area, X11, -1),
    AROUND(XdbeAllocateBackBufferName, create_pixmap, X11, -1),
    AROUND(XdbeDeallocateBackBufferName, free_pixmap, X11, 1),
    AROUND(XdbeSwapBuffers, swap_back_buffer, X11, -1),
    AROUND(XRenderCreatePicture, create_picture, X11, 1),
    AROUND(XRenderFreePicture, free_picture, X11, 1),
    BEFORE(XRenderComposite, composite, 4),
    {0},
};
