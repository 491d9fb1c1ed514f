/* Wrappers for the calls that bear on signal handlers: the sampler's, which reads the stack, and a collector's. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/agent/runtimes/report.h"
#include "inprocess/agent/runtimes/suspension.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/stacks.h"

EXPORT int mprotect(void *start, size_t size, int protection) {
    if (!(protection & PROT_READ))
        jd_note_unreadable((uintptr_t)start, size);
    return NEXT(mprotect)(start, size, protection);
}

EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict old) {
    struct jd_thread *self = stack ? jd_self() : NULL;
    if (self)
        jd_sampler_stop_thread(self);
    int result = NEXT(sigaltstack)(stack, old);
    if (self)
        jd_sampler_resume_thread(self);
    return result;
}

/* pthread_kill has two versions, which differ in what they return for a thread that has ended. Programs call both. */
#ifdef __x86_64__
static __typeof__(&pthread_kill) real_old_kill;

static __attribute__((constructor)) void find_old_kill(void) {
    STORE(real_old_kill, (__typeof__(&pthread_kill))dlvsym(RTLD_NEXT, "pthread_kill", "GLIBC_2.2.5"));
}

EXPORT __typeof__(pthread_kill) jd_kill, jd_old_kill;
__asm__(".symver jd_kill, pthread_kill@@GLIBC_2.34, remove\n .symver jd_old_kill, pthread_kill@GLIBC_2.2.5, remove");

int jd_kill(pthread_t thread, int number) {
    jd_note_signal(thread, number);
    return NEXT(pthread_kill)(thread, number);
}

int jd_old_kill(pthread_t thread, int number) {
    if (!LOAD(real_old_kill))
        find_old_kill();
    jd_note_signal(thread, number);
    return LOAD(real_old_kill)(thread, number);
}
#endif

/* A wait that the signal itself would end is no suspension: the thread is waiting for the next such signal. */
#define WAIT_FOR_SIGNAL(call, stays_blocked)                  \
    __extension__({                                           \
        struct jd_sent_signal signal = jd_suspension_begin(); \
        int result = (call);                                  \
        int number = (int)signal.number;                      \
        if (number && (stays_blocked))                        \
            jd_suspension_end(&signal);                       \
        jd_forget_signal();                                   \
        result;                                               \
    })

/* A collector stops a thread with a signal whose handler waits here, which makes the interrupted call look long. */
EXPORT int sigsuspend(const sigset_t *mask) {
    if (jd_runtime_world_is_stopped())
        STORE(jd_thread.was_suspended, true);
    return WAIT_FOR_SIGNAL(NEXT(sigsuspend)(mask), errno == EINTR && sigismember(mask, number));
}

EXPORT int sigwait(const sigset_t *restrict awaited, int *restrict taken) {
    return WAIT_FOR_SIGNAL(NEXT(sigwait)(awaited, taken), !result && !sigismember(awaited, number));
}

EXPORT int sigwaitinfo(const sigset_t *restrict awaited, siginfo_t *restrict taken) {
    return WAIT_FOR_SIGNAL(NEXT(sigwaitinfo)(awaited, taken), result > 0 && !sigismember(awaited, number));
}
