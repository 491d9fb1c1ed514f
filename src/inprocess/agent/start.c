#include "inprocess/agent/start.h"

#include <sys/resource.h>
#include <unistd.h>

#include "inprocess/agent/modules.h"
#include "inprocess/agent/runtimes/dispatch.h"
#include "inprocess/agent/sandbox/bubblewrap.h"
#include "inprocess/agent/sandbox/filters.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/writer/core.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/stack_bounds.h"

enum { DEEPEST_STACK_BYTES = 64 << 20 };

static void thread_ending(struct jd_thread *self) {
    jd_sampler_stop_thread(self);
    jd_release((uintptr_t)self->slot->handle);
}

static const struct jd_thread_hooks THREAD_HOOKS = {jd_sampler_start_thread, thread_ending, jd_sampler_resume_thread};

/* The kernel maps nothing else within the limit on the first thread's stack. */
static void note_first_stack(void) {
    extern void *__libc_stack_end;
    struct rlimit64 limit = {0, 0};
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_STACK, 0, &limit);
    uintptr_t top = (uintptr_t)__libc_stack_end + 2 * sizeof(void *);
    jd_note_own_stack(top - (limit.rlim_cur < DEEPEST_STACK_BYTES ? (size_t)limit.rlim_cur : DEEPEST_STACK_BYTES), top);
}

void jd_agent_start(void) {
    static int started;
    if (LOAD(started) || !environ || !SWAP_IF(started, 0, 1))
        return;
    jd_filters_prepare();
    if (!jd_process_start(&THREAD_HOOKS))
        return;
    jd_sampler_stop_if_forbidden();
    if (jd_own_tid() == jd_process.pid)
        note_first_stack();
    jd_modules_scan();
    jd_self();
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void start_at_load(int count, char **arguments) {
    (void)count;
    jd_agent_start();
    jd_follow_moved_agent();
    jd_bubblewrap_grant(arguments);
    jd_runtimes_start();
}

EXPORT const struct jd_core *jd_agent_core_1(void) {
    jd_agent_start();
    return &jd_own_core;
}
