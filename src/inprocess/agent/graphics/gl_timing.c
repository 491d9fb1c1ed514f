/* A context is timed from its first swap on, so one that only loads textures is left alone.
 *
 * Any EGL call resets what eglGetError gives. So EGL is asked only just before a swap, which sets the error anew, and
 * between swaps the current context is known from the hooks of the calls that change it. */
#include "inprocess/agent/graphics/gl_timing.h"

#include "inprocess/agent/graphics/gl_timer.h"
#include "inprocess/agent/graphics/presents.h"

enum { LIBRARIES = 8, CONTEXTS = 16 };

/* ---- The libraries of GLX and EGL ---- */

static struct library {
    uintptr_t get_current_context; /* 0 when free */
    uintptr_t get_proc_address;
    enum jd_source source;
} libraries[LIBRARIES];

static void add_library(enum jd_source source, uintptr_t get_current_context, uintptr_t get_proc_address) {
    for (struct library *library = libraries;
         get_current_context && get_proc_address && library < libraries + LIBRARIES; library++) {
        if (!library->get_current_context) {
            library->get_proc_address = get_proc_address;
            library->source = source;
            RELEASE(library->get_current_context, get_current_context);
            return;
        }
    }
}

void jd_gl_timing_library_loaded(const struct jd_dynamic *dynamic) {
    if (!jd_gpu_is_wanted())
        return;
    add_library(JD_SOURCE_GLX, jd_dynamic_function(dynamic, "glXGetCurrentContext"),
                jd_dynamic_function(dynamic, "glXGetProcAddressARB"));
    add_library(JD_SOURCE_EGL, jd_dynamic_function(dynamic, "eglGetCurrentContext"),
                jd_dynamic_function(dynamic, "eglGetProcAddress"));
}

/* ---- Contexts ---- */

static struct context {
    uintptr_t handle;       /* 0 when free */
    uint32_t in_use;        /* by a hook; also keeps out the hooks of the calls that its call leads to */
    bool is_compiling_list; /* a query would become part of the program's display list */
    const struct library *library;
    struct jd_gl_timer *timer; /* mapped at the entry's first use */
} contexts[CONTEXTS];

static THREAD_LOCAL uintptr_t current_handle;
/* A list may have been begun before its context's first swap. */
static THREAD_LOCAL bool has_open_list;

static struct context *find_context(uintptr_t handle) {
    for (struct context *context = contexts; handle && context < contexts + CONTEXTS; context++)
        if (ACQUIRE(context->handle) == handle)
            return context;
    return NULL;
}

/* Its queries go with it. */
static void forget_context(uintptr_t handle) {
    struct context *context = find_context(handle);
    if (context)
        RELEASE(context->handle, 0);
}

void jd_gl_timing_library_unloaded(uintptr_t start, uintptr_t end) {
    for (struct library *library = libraries; library < libraries + LIBRARIES; library++) {
        if (library->get_current_context < start || library->get_current_context >= end)
            continue;
        RELEASE(library->get_current_context, 0);
        for (struct context *context = contexts; context < contexts + CONTEXTS; context++)
            if (context->library == library)
                RELEASE(context->handle, 0);
    }
}

static void add_context(uintptr_t handle, const struct library *library) {
    for (struct context *context = contexts; context < contexts + CONTEXTS; context++) {
        if (LOAD(context->handle) || !SWAP_IF(context->in_use, 0, 1))
            continue;
        bool is_free = !LOAD(context->handle);
        if (is_free && (context->timer || (context->timer = jd_map_anonymous(sizeof *context->timer)))) {
            jd_gl_timer_start(context->timer, (jd_gl_lookup *)library->get_proc_address);
            context->library = library;
            context->is_compiling_list = false;
            RELEASE(context->handle, handle);
        }
        RELEASE(context->in_use, 0);
        if (is_free)
            return;
    }
}

static void find_current(enum jd_source source) {
    current_handle = 0;
    for (const struct library *library = libraries; !current_handle && library < libraries + LIBRARIES; library++) {
        uintptr_t function = ACQUIRE(library->get_current_context);
        if (function && library->source == source)
            current_handle = (uintptr_t)((void *(*)(void))function)();
        if (current_handle && !find_context(current_handle) && !has_open_list)
            add_context(current_handle, library);
    }
}

static void give_back(struct context *context) {
    RELEASE(context->in_use, 0);
}

/* The current context if it can be timed now, or null. The caller gives it back. */
static struct context *take_current(void) {
    struct context *context = find_context(current_handle);
    if (!context || !SWAP_IF(context->in_use, 0, 1))
        return NULL;
    if (LOAD(context->handle) == current_handle && context->timer->id && !context->is_compiling_list && jd_self())
        return context;
    give_back(context);
    return NULL;
}

/* ---- The hooks ---- */

uintptr_t jd_gl_timing_swap(const struct jd_call *call) {
    enum jd_source source = call->hook->source;
    if (!jd_gpu_is_wanted() || (source != JD_SOURCE_GLX && source != JD_SOURCE_EGL) || !jd_self())
        return jd_call_real(call);
    find_current(source);
    struct context *context = take_current();
    if (!context)
        return jd_call_real(call);
    jd_gl_timer_end(context->timer, true);
    uintptr_t result = jd_call_real(call);
    /* An overlay may have left another context current. */
    if (LOAD(context->handle) == current_handle) {
        jd_gl_timer_read(context->timer);
        jd_gl_timer_begin(context->timer);
    }
    give_back(context);
    return result;
}

static uintptr_t call_between_timestamps(const struct jd_call *call) {
    struct context *context = take_current();
    if (!context)
        return jd_call_real(call);
    jd_gl_timer_end(context->timer, false);
    uintptr_t result = jd_call_real(call);
    if (LOAD(context->handle) == current_handle)
        jd_gl_timer_begin(context->timer);
    give_back(context);
    return result;
}

uintptr_t jd_gl_timing_fence(const struct jd_call *call) {
    struct jd_driver_call driver;
    jd_driver_enter(&driver, JD_WAIT_FENCE, call->real);
    uintptr_t result = call_between_timestamps(call);
    jd_driver_leave(&driver);
    return result;
}

/* These calls may block for the GPU. */
static uintptr_t flush(const struct jd_call *call) {
    return find_context(current_handle) ? jd_gl_timing_fence(call) : jd_call_real(call);
}

/* It flushes the context that was current. After a failure, timing starts again at the next swap. */
static uintptr_t make_current(const struct jd_call *call) {
    struct context *context = take_current();
    if (context) {
        jd_gl_timer_end(context->timer, false);
        give_back(context);
    }
    current_handle = 0;
    uintptr_t result = jd_call_real(call);
    current_handle = (uint32_t)result ? jd_hooked_argument(call) : 0;
    context = take_current();
    if (context) {
        jd_gl_timer_begin(context->timer);
        give_back(context);
    }
    return result;
}

/* A context also goes with its display, and a new one may then have the same address. */
static uintptr_t create_context(const struct jd_call *call) {
    uintptr_t handle = jd_call_real(call);
    forget_context(handle);
    return handle;
}

static uintptr_t destroy_context(const struct jd_call *call) {
    forget_context(jd_hooked_argument(call));
    return jd_call_real(call);
}

static uintptr_t mark_list(const struct jd_call *call, bool is_open) {
    struct context *context = find_context(current_handle);
    if (context)
        context->is_compiling_list = is_open;
    has_open_list = is_open;
    return jd_call_real(call);
}

static uintptr_t new_list(const struct jd_call *call) {
    return mark_list(call, true);
}

static uintptr_t end_list(const struct jd_call *call) {
    return mark_list(call, false);
}

#define AROUND(function, action, index) \
    { #function, .around = (action), .argument = (index) }

static const struct jd_hook HOOKS[] = {
    AROUND(glFlush, flush, -1),
    AROUND(glFenceSync, flush, -1),
    AROUND(glReadPixels, flush, -1),
    AROUND(glNewList, new_list, -1),
    AROUND(glEndList, end_list, -1),

    AROUND(glXMakeCurrent, make_current, 2),
    AROUND(glXMakeContextCurrent, make_current, 3),
    AROUND(glXMakeCurrentReadSGI, make_current, 3),
    AROUND(glXCreateContext, create_context, -1),
    AROUND(glXCreateNewContext, create_context, -1),
    AROUND(glXCreateContextAttribsARB, create_context, -1),
    AROUND(glXCreateContextWithConfigSGIX, create_context, -1),
    AROUND(glXDestroyContext, destroy_context, 1),

    AROUND(eglMakeCurrent, make_current, 3),
    AROUND(eglReleaseThread, make_current, -1),
    AROUND(eglCreateContext, create_context, -1),
    AROUND(eglDestroyContext, destroy_context, 1),
    {0},
};

const struct jd_hook *jd_gl_timing_hooks(void) {
    return jd_gpu_is_wanted() ? HOOKS : NULL;
}
