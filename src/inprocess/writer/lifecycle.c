#include "inprocess/writer/lifecycle.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "inprocess/writer/bell.h"
#include "inprocess/writer/calls.h"
#include "inprocess/writer/profile.h"
#include "inprocess/writer/restrictions.h"
#include "inprocess/writer/segment.h"
#include "inprocess/writer/session.h"
#include "inprocess/writer/standalone.h"
#include "inprocess/writer/statistics.h"
#include "inprocess/writer/switches.h"

/* Where getpid is forbidden, the caller is taken to be the first thread, as it is at a process's start. */
static long own_pid(void) {
    long pid = SYSTEM_CALL(SYS_getpid);
    return pid > 0 ? pid : (long)jd_own_tid();
}

static void report_if_filtered(void) {
    if (jd_has_refused_calls())
        jd_session_report_filtered();
}

/* Runs in a child, on its only thread: drops the parent's state, and gives the child a segment of its own. */
static void follow_fork(void) {
    int saved = errno;
    long pid = own_pid();
    /* A child in a new pid namespace may have its parent's number. */
    if (pid == (long)jd_process.pid && LOAD(*jd_process.state) != JD_FORKED)
        return;
    jd_dispatch_set(0, 0, 0, NULL); /* a child has none */
    STORE(*jd_process.state, JD_OFF);
    jd_thread_forget();
    jd_forget_populated_pages();
    jd_statistics_forget();
    jd_calls_forget();
    jd_process.pid = (uint32_t)pid;
    jd_switches_save_in_child();
    if (jd_process.leaves_children_out) {
        jd_segment_detach();
    } else if (jd_segment_replace()) {
        jd_segment_publish();
        jd_self();
        jd_profile_follow_fork();
    } else {
        report_if_filtered();
        jd_segment_detach();
    }
    errno = saved;
}

void jd_process_record_child(void) {
    jd_process.leaves_children_out = false;
    if (!jd_process.follow_fork || LOAD(*jd_process.state) == JD_RECORDING)
        return;
    jd_process.pid = 0;
    follow_fork();
}

static bool start(const struct jd_thread_hooks *hooks) {
    enum jd_session_status session = jd_session_join();
    if (session == JD_SESSION_UNKNOWN_FILTER) {
        jd_session_report_filtered();
        jd_filter_enforce(-1);
        return false;
    }
    if (session == JD_SESSION_NONE && (hooks || !jd_standalone_settings(&jd_process.settings)))
        return false;
    jd_process.pid = (uint32_t)own_pid();
    if (!jd_threads_prepare())
        return false;

    uint32_t *state = jd_map_anonymous(sizeof *state);
    if (!state)
        return false;
    *state = JD_OFF;
    SYSTEM_CALL(SYS_madvise, state, sizeof *state, MADV_WIPEONFORK);
    if (!jd_segment_create()) {
        jd_unmap(state, sizeof *state);
        return false;
    }
    jd_bell_open();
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
    if (!started)
        report_if_filtered();
    errno = saved;
    return started;
}

/* Only a parent learns how a process ended, and the recorder seldom is the parent. */
__attribute__((destructor)) static void note_exit(void) {
    const uint32_t *state = ACQUIRE(jd_process.state);
    if (!state || LOAD(*state) != JD_RECORDING)
        return;
    __atomic_fetch_or(&jd_process.segment->header.flags, JD_EXITED, __ATOMIC_RELAXED);
    jd_bell_tell_surely(JD_AWAIT_RECORD | JD_AWAIT_NEWS);
}
