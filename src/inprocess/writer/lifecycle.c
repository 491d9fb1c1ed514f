#include "inprocess/writer/lifecycle.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "inprocess/writer/calls.h"
#include "inprocess/writer/profile.h"
#include "inprocess/writer/segment.h"
#include "inprocess/writer/session.h"
#include "inprocess/writer/standalone.h"
#include "inprocess/writer/statistics.h"
#include "inprocess/writer/switches.h"

/* Runs in a child, on its only thread: drops the parent's state, and gives the child a segment of its own. */
static void follow_fork(void) {
    int saved = errno;
    long pid = SYSTEM_CALL(SYS_getpid);
    if (pid == (long)jd_process.pid)
        return;
    STORE(*jd_process.state, JD_OFF);
    jd_thread_forget();
    jd_statistics_forget();
    jd_calls_forget();
    if (pid < 0)
        return;
    jd_process.pid = (uint32_t)pid;
    jd_switches_save_in_child();
    if (jd_segment_replace()) {
        jd_segment_publish();
        jd_self();
        jd_profile_follow_fork();
    } else {
        jd_segment_detach();
    }
    errno = saved;
}

static bool start(const struct jd_thread_hooks *hooks) {
    enum jd_session_status session = jd_session_join();
    if (session == JD_SESSION_SANDBOXED) {
        jd_forbid_system_calls();
        return false;
    }
    if (session == JD_SESSION_NONE && (hooks || !jd_standalone_settings(&jd_process.settings)))
        return false;
    jd_process.pid = (uint32_t)SYSTEM_CALL(SYS_getpid);
    if (!jd_threads_prepare())
        return false;

    uint32_t *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        return false;
    *state = JD_OFF;
    SYSTEM_CALL(SYS_madvise, state, sizeof *state, MADV_WIPEONFORK);
    if (!jd_segment_create()) {
        munmap(state, sizeof *state);
        return false;
    }
    jd_process.hooks = hooks;
    jd_process.follow_fork = follow_fork;
    RELEASE(jd_process.state, state);
    pthread_atfork(NULL, NULL, follow_fork);
    jd_segment_publish();
    return true;
}

bool jd_process_start(const struct jd_thread_hooks *hooks) {
    int saved = errno;
    bool started = start(hooks);
    errno = saved;
    return started;
}

/* Only a parent learns how a process ended, and the recorder seldom is the parent. */
__attribute__((destructor)) static void note_exit(void) {
    const uint32_t *state = ACQUIRE(jd_process.state);
    if (state && LOAD(*state) == JD_RECORDING)
        __atomic_fetch_or(&jd_process.segment->header.flags, JD_EXITED, __ATOMIC_RELAXED);
}
