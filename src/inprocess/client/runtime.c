/* The shadow stacks of judder/runtime.h. The sampling signal may interrupt any function here, so the stores of each
 * change are ordered such that the stack is valid after every store. */
#include <errno.h>
#include <judder/runtime.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "inprocess/client/calls.h"

enum { FIRST_CAPACITY = 8, LARGEST_CAPACITY = 1 << 16 };

/* A thread's own stack of calls is kept as a coroutine too. */
struct jd_coroutine {
    struct jd_shadow_stack stack;
    struct jd_coroutine *bottom; /* the own stack of the thread that runs the coroutine; null while suspended */
};

static _Thread_local struct jd_coroutine *running __attribute__((tls_model("initial-exec")));

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct jd_shadow_frame *frames_of(const struct jd_shadow_stack *stack) {
    return (struct jd_shadow_frame *)(uintptr_t)stack->frames;
}

static struct jd_coroutine *resumer_of(const struct jd_coroutine *coroutine) {
    return (struct jd_coroutine *)(uintptr_t)coroutine->stack.resumer;
}

static void set_running(struct jd_coroutine *coroutine) {
    running = coroutine;
    jd_core()->runtime->set_shadow_stack(coroutine ? &coroutine->stack : NULL);
}

/* `target` must be beneath the running coroutine, or null to leave every coroutine. */
static void go_back_to(struct jd_coroutine *target) {
    struct jd_coroutine *left = running;
    set_running(target);
    while (left != target) {
        struct jd_coroutine *next = resumer_of(left);
        RELEASE(left->bottom, NULL);
        left = next;
    }
}

static void free_coroutine(struct jd_coroutine *coroutine) {
    int saved = errno;
    free(frames_of(&coroutine->stack));
    free(coroutine);
    errno = saved;
}

static void end_thread(void *own) {
    go_back_to(NULL);
    free_coroutine(own);
}

static void make_exit_key(void) {
    has_exit_key = !pthread_key_create(&exit_key, end_thread);
}

static __attribute__((noinline)) struct jd_coroutine *begin_thread(void) {
    struct jd_coroutine *own = jd_coroutine_new();
    if (!own)
        return NULL;
    int saved = errno;
    pthread_once(&exit_key_once, make_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, own);
    own->bottom = own;
    set_running(own);
    errno = saved;
    return own;
}

/* Not realloc, which would leave a sample to read freed memory. */
static __attribute__((noinline)) void grow(struct jd_shadow_stack *stack) {
    int saved = errno;
    uint32_t capacity = stack->capacity ? 2 * stack->capacity : FIRST_CAPACITY;
    struct jd_shadow_frame *old = frames_of(stack);
    struct jd_shadow_frame *frames = capacity <= LARGEST_CAPACITY ? malloc(capacity * sizeof *frames) : NULL;
    if (frames) {
        if (old)
            memcpy(frames, old, stack->capacity * sizeof *frames);
        SIGNAL_FENCE();
        stack->frames = (uintptr_t)frames;
        SIGNAL_FENCE();
        stack->capacity = capacity;
        SIGNAL_FENCE();
        free(old);
    }
    errno = saved;
}

/* Null if no call is open, or if there was no room for the innermost call. */
static struct jd_shadow_frame *innermost(void) {
    const struct jd_shadow_stack *stack = running ? &running->stack : NULL;
    return stack && stack->depth - 1 < stack->capacity ? &frames_of(stack)[stack->depth - 1] : NULL;
}

static inline void count_call(uint32_t function) {
    if (function)
        jd_count_call(JD_CALL_SITE | function);
}

static void enter(uint32_t function, const void *anchor) {
    count_call(function);
    struct jd_coroutine *coroutine = LIKELY(running) ? running : begin_thread();
    if (!coroutine)
        return;
    struct jd_shadow_stack *stack = &coroutine->stack;
    uint32_t depth = stack->depth;
    if (!LIKELY(depth != stack->capacity))
        grow(stack);
    if (LIKELY(depth < stack->capacity))
        frames_of(stack)[depth] = (struct jd_shadow_frame){function, 0, (uintptr_t)anchor};
    SIGNAL_FENCE();
    STORE(stack->depth, depth + 1);
}

static void unwind(struct jd_shadow_stack *stack, uint32_t depth) {
    STORE(stack->depth, depth);
    if (stack->moved > depth)
        STORE(stack->moved, depth);
}

uint32_t jd_runtime_function(const char *name, const char *file, uint32_t line) {
    return jd_core()->runtime->site(name && *name ? name : "(anonymous)", file ? file : "", line);
}

void jd_runtime_hide(const void *code) {
    jd_core()->runtime->hide(code);
}

__attribute__((noinline)) void jd_runtime_enter(uint32_t function) {
    enter(function, __builtin_dwarf_cfa());
}

void jd_runtime_enter_at(uint32_t function, const void *anchor) {
    enter(function, anchor);
}

void jd_runtime_exit(void) {
    if (LIKELY(running && running->stack.depth))
        unwind(&running->stack, running->stack.depth - 1);
}

__attribute__((noinline)) void jd_runtime_tail_call(uint32_t function) {
    if (!running || !running->stack.depth) {
        enter(function, __builtin_dwarf_cfa());
        return;
    }
    count_call(function);
    struct jd_shadow_frame *frame = innermost();
    if (frame) {
        STORE(frame->line, 0);
        SIGNAL_FENCE();
        STORE(frame->function, function);
    }
}

void jd_runtime_line(uint32_t line) {
    struct jd_shadow_frame *frame = innermost();
    if (frame)
        STORE(frame->line, line);
}

uint32_t jd_runtime_depth(void) {
    return running ? running->stack.depth : 0;
}

void jd_runtime_unwind(uint32_t depth) {
    if (running && depth < running->stack.depth)
        unwind(&running->stack, depth);
}

struct jd_coroutine *jd_coroutine_new(void) {
    int saved = errno;
    struct jd_coroutine *coroutine = calloc(1, sizeof *coroutine);
    errno = saved;
    return coroutine;
}

int jd_coroutine_switch(struct jd_coroutine *coroutine, const void *anchor) {
    if (!running && !begin_thread())
        return -ENOMEM;
    struct jd_coroutine *own = running->bottom;
    if (!coroutine || LOAD(coroutine->bottom) == own) {
        go_back_to(coroutine ? coroutine : own);
        return 0;
    }
    if (!SWAP_IF(coroutine->bottom, NULL, own))
        return -EBUSY;
    coroutine->stack.resumer = (uintptr_t)running;
    if (anchor) {
        coroutine->stack.anchor = (uintptr_t)anchor;
        coroutine->stack.moved = coroutine->stack.depth;
    }
    set_running(coroutine);
    return 0;
}

void jd_coroutine_free(struct jd_coroutine *coroutine) {
    if (coroutine && running && LOAD(coroutine->bottom) == running->bottom)
        go_back_to(resumer_of(coroutine));
    if (coroutine && !ACQUIRE(coroutine->bottom))
        free_coroutine(coroutine);
}
