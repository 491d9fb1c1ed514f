/* Wrappers for the calls that could make taking a sample unsafe. */
#include <signal.h>
#include <sys/mman.h>

#include "inprocess/agent/agent.h"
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
