#include "inprocess/agent/start.h"

#include <unistd.h>

#include "inprocess/agent/modules.h"
#include "inprocess/agent/runtimes/dispatch.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/writer/core.h"
#include "inprocess/writer/sampler.h"

static void thread_ending(struct jd_thread *self) {
    jd_sampler_stop_thread(self);
    jd_release((uintptr_t)self->slot->handle);
}

static const struct jd_thread_hooks THREAD_HOOKS = {jd_sampler_start_thread, thread_ending, jd_sampler_resume_thread};

void jd_agent_start(void) {
    extern void *__libc_stack_end;
    static int started;
    if (LOAD(started) || !environ || !SWAP_IF(started, 0, 1) || !jd_process_start(&THREAD_HOOKS))
        return;
    if (SYSTEM_CALL(SYS_gettid) == (long)jd_process.pid)
        jd_thread.stack_top = (uintptr_t)__libc_stack_end + 2 * sizeof(void *);
    jd_modules_scan();
    jd_self();
}

__attribute__((constructor)) static void start_at_load(void) {
    jd_agent_start();
    jd_runtimes_start();
}

EXPORT const struct jd_core *jd_agent_core_1(void) {
    jd_agent_start();
    return &jd_own_core;
}
