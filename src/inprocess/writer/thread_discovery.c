#include "inprocess/writer/thread_discovery.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "inprocess/writer/sampler.h"

enum { ROUND_NS = 5000000, IDLE_ROUNDS = 200, FIRST_ROUND_TIMEOUT_NS = 1000000000 };

/* All of this is the discovery thread's own. */
static struct known {
    uint32_t tid;
    int timer; /* its id plus 1, or 0 if it could have none */
    bool is_listed;
} known[JD_MAX_SLOTS];
static uint32_t known_count;

static uint32_t is_running, has_scanned;
static bool (*keep_running)(void);

/* A thread can query only its own signal stack, so only the thread that starts discovery can be checked. */
static uint32_t small_stack_tid;

/* A thread that is new since the last round has used all of its CPU time in the profile. */
static void note_thread(uint32_t tid, bool is_new) {
    struct known *thread = known;
    while (thread < known + known_count && thread->tid != tid)
        thread++;
    if (thread == known + JD_MAX_SLOTS)
        return;
    if (thread == known + known_count) {
        bool has_small_stack = tid == LOAD(small_stack_tid);
        if (has_small_stack)
            jd_count_drop(JD_DROP_TIMERS);
        known[known_count++] = (struct known){tid, has_small_stack ? 0 : jd_sampler_time_other(tid, is_new), false};
    }
    thread->is_listed = true;
}

static void forget_unlisted(void) {
    for (uint32_t index = known_count; index--;) {
        if (known[index].is_listed) {
            known[index].is_listed = false;
            continue;
        }
        if (known[index].timer)
            SYSTEM_CALL(SYS_timer_delete, known[index].timer - 1);
        known[index] = known[--known_count];
    }
}

static void scan_threads(bool is_first) {
    long own_tid = SYSTEM_CALL(SYS_gettid);
    long folder = SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    for (long size; (size = SYSTEM_CALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            long tid = strtol(entry->d_name, NULL, 10);
            if (tid && tid != own_tid)
                note_thread((uint32_t)tid, !is_first);
            at += entry->d_reclen;
        }
    }
    SYSTEM_CALL(SYS_close, folder);
    forget_unlisted();
}

/* Opens no descriptor, which would disturb the numbers that a program with one thread expects to get. */
static bool have_threads_changed(void) {
    enum { OTHER_LINKS = 3 }; /* the folder's own two, and the discovery thread */
    struct statx folder = {0};
    SYSTEM_CALL(SYS_statx, AT_FDCWD, "/proc/self/task", 0, STATX_NLINK, &folder);
    bool changed = folder.stx_nlink != known_count + OTHER_LINKS;
    for (uint32_t index = 0; !changed && index < known_count; index++)
        changed = SYSTEM_CALL(SYS_tgkill, jd_process.pid, known[index].tid, 0) == -ESRCH;
    return changed;
}

/* A process whose first thread has left ends with its last thread, which must not be the discovery thread. The
 * first thread stays listed, but has no executable any more. */
static bool is_last(void) {
    return known_count <= 1 && SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", &(char){0}, 1) == -ENOENT;
}

/* Returns false if the program has no thread left. */
static bool watch(void) {
    uint32_t hz = jd_sampler_rate();
    scan_threads(true);
    RELEASE(has_scanned, true);
    for (int idle_rounds = 0; idle_rounds < IDLE_ROUNDS && !is_last();) {
        SYSTEM_CALL(SYS_nanosleep, &((long[]){0, ROUND_NS}), 0);
        if (have_threads_changed())
            scan_threads(false);
        for (uint32_t index = 0; hz != jd_sampler_rate() && index < known_count; index++)
            jd_sampler_arm(known[index].timer);
        hz = jd_sampler_rate();
        idle_rounds = keep_running() ? 0 : idle_rounds + 1;
    }
    bool has_other_threads = !is_last();
    STORE(has_scanned, false);
    forget_unlisted();
    return has_other_threads;
}

static void *thread_discovery(void *unused) {
    SYSTEM_CALL(SYS_prctl, PR_SET_NAME, "judder-threads");
    /* A start that came just as this thread was leaving found it running, and launched no other thread. */
    for (bool has_other_threads = true; has_other_threads;) {
        has_other_threads = watch();
        __atomic_store_n(&is_running, false, __ATOMIC_SEQ_CST);
        if (!keep_running() || !SWAP_IF(is_running, false, true))
            break;
    }
    return unused;
}

static bool launch(void) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool launched = !pthread_create(&thread, NULL, thread_discovery, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return launched && !pthread_detach(thread);
}

void jd_thread_discovery_start(bool (*is_needed)(void)) {
    if (LOAD(is_running) || !jd_sampler_rate() || !SWAP_IF(is_running, false, true))
        return;
    int saved = errno;
    if (!keep_running) /* the last discovery thread may still be reading it */
        keep_running = is_needed;
    STORE(small_stack_tid, jd_sampler_has_room() ? 0 : (uint32_t)SYSTEM_CALL(SYS_gettid));
    uint64_t deadline_ns = jd_monotonic_ns() + FIRST_ROUND_TIMEOUT_NS;
    if (launch()) {
        while (!ACQUIRE(has_scanned) && LOAD(is_running) && jd_monotonic_ns() < deadline_ns)
            jd_nap();
    } else {
        jd_count_drop(JD_DROP_TIMERS);
        RELEASE(is_running, false);
    }
    errno = saved;
}

void jd_thread_discovery_forget(void) {
    is_running = has_scanned = known_count = 0;
}
