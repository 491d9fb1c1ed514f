/* Wrappers for starting, joining and naming threads. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "inprocess/agent/runtimes/dispatch.h"
#include "inprocess/agent/start.h"
#include "inprocess/agent/threads/names.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/agent/wine/wine.h"
#include "inprocess/writer/sampler.h"

enum { LAUNCHES = 512, ROOM_ABOVE_FIRST_FRAME = 1024 };

/* Carries the start routine from pthread_create to the new thread, with no allocation. */
static struct launch {
    uintptr_t routine; /* 0 when free */
    void *argument;
    uint64_t ticks;
    char name[JD_THREAD_NAME_BYTES];         /* a runtime's name for the thread, or "" */
    char windows_name[JD_THREAD_NAME_BYTES]; /* of the thread that starts it, under Wine; or "" */
} launches[LAUNCHES];

/* Returns null if the thread is to start untouched. It is then noticed at its first wrapped call. */
static struct launch *prepare_launch(uintptr_t routine, void *argument) {
    jd_agent_start();
    for (struct launch *launch = launches; jd_self() && routine && launch < launches + LAUNCHES; launch++) {
        if (!LOAD(launch->routine) && SWAP_IF(launch->routine, 0, routine)) {
            launch->argument = argument;
            jd_runtimes_name_new_thread(launch->name);
            jd_wine_copy_own_name(launch->windows_name);
            launch->ticks = jd_ticks();
            jd_release((uintptr_t)launch);
            return launch;
        }
    }
    return NULL;
}

static int finish_launch(struct launch *launch, int result) {
    if (result)
        RELEASE(launch->routine, 0);
    jd_sampler_keep_handler();
    return result;
}

/* Runs on the new thread, and returns the routine's argument. */
static __attribute__((noinline)) void *begin_new_thread(struct launch *launch) {
    /* Above this frame lie the C library's two outer frames, and then its thread structure, so the room is mapped. */
    jd_thread.stack_top = (uintptr_t)__builtin_frame_address(0) + ROOM_ABOVE_FIRST_FRAME;
    jd_thread.routine = launch->routine;
    void *argument = launch->argument;
    struct jd_thread *self = jd_self();
    struct jd_record_wait *wait =
        self ? jd_ring_open(self, JD_RING_WAITS, JD_RECORD_WAIT, sizeof *wait, self->usage.ticks) : NULL;
    if (wait) {
        wait->head.word = JD_WAIT_START;
        wait->start_ticks = launch->ticks;
        wait->object = (uintptr_t)launch;
        wait->value = 0;
        jd_ring_close(self, JD_RING_WAITS);
    }
    if (self && launch->name[0])
        jd_thread_rename(self, self->slot, launch->name);
    else if (self && launch->windows_name[0])
        jd_wine_drop_inherited_name(launch->windows_name);
    RELEASE(launch->routine, 0);
    return argument;
}

static void *start_posix(void *launch) {
    void *argument = begin_new_thread(launch);
    return ((void *(*)(void *))jd_thread.routine)(argument);
}

static int start_c11(void *launch) {
    void *argument = begin_new_thread(launch);
    return ((thrd_start_t)jd_thread.routine)(argument);
}

SKIP_OLDEST_FORM(pthread_create);
EXPORT int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                          void *(*routine)(void *), void *restrict argument) {
    if (CALLED_BY_WINE)
        jd_wine_starting_thread();
    struct launch *launch = prepare_launch((uintptr_t)routine, argument);
    if (!launch)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    return finish_launch(launch, NEXT(pthread_create)(thread, attributes, start_posix, launch));
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    struct launch *launch = prepare_launch((uintptr_t)routine, argument);
    if (!launch)
        return NEXT(thrd_create)(thread, routine, argument);
    return finish_launch(launch, NEXT(thrd_create)(thread, start_c11, launch));
}

EXPORT int pthread_join(pthread_t thread, void **value) {
    return WAIT_IN(JD_WAIT_JOIN, thread, NEXT(pthread_join)(thread, value), 0);
}

WRAP_TIMED(int, pthread_timedjoin_np, __pthread_timedjoin_np64,
           (pthread_t thread, void **value, const struct timespec *until),
           WAIT_IN(JD_WAIT_JOIN, thread, next(thread, value, until), TIMED_OUT_IF(result == ETIMEDOUT)))

WRAP_TIMED(int, pthread_clockjoin_np, __pthread_clockjoin_np64,
           (pthread_t thread, void **value, clockid_t clock, const struct timespec *until),
           WAIT_IN(JD_WAIT_JOIN, thread, next(thread, value, clock, until), TIMED_OUT_IF(result == ETIMEDOUT)))

EXPORT int thrd_join(thrd_t thread, int *value) {
    return WAIT_IN(JD_WAIT_JOIN, thread, NEXT(thrd_join)(thread, value), 0);
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    int result = NEXT(pthread_setname_np)(thread, name);
    if (result)
        return result;
    char runtime_name[JD_THREAD_NAME_BYTES];
    jd_runtimes_name_new_thread(runtime_name);
    jd_thread_was_named(thread, runtime_name[0] ? runtime_name : name);
    return 0;
}
