/* Wrappers for the calls that bear on signal handlers: the sampler's, which reads the stack, and a collector's. */
#include <signal.h>
#include <sys/mman.h>

#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/agent/runtimes/report.h"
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

/* A collector stops a thread with a signal whose handler waits here, which makes the interrupted call look long. */
EXPORT int sigsuspend(const sigset_t *mask) {
    if (jd_runtime_world_is_stopped())
        STORE(jd_thread.was_suspended, true);
    return NEXT(sigsuspend)(mask);
}
