#include "recorder/sources/proc/blocked_calls.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"

#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif
#ifndef SYS_futex_wait
#define SYS_futex_wait 455
#endif

enum subject { NOTHING, DESCRIPTOR, FIRST_PATH, SECOND_PATH, MAPPINGS };

#define CALL(name, wait, subject) \
    { SYS_##name, JD_WAIT_##wait, subject }

static const struct call {
    long number;
    enum jd_wait wait;
    enum subject subject;
} CALLS[] = {
    // clang-format off
    CALL(futex, FUTEX, NOTHING), CALL(futex_waitv, FUTEX, NOTHING), CALL(futex_wait, FUTEX, NOTHING),
    CALL(munmap, CALL, MAPPINGS), CALL(mremap, CALL, MAPPINGS), CALL(mprotect, CALL, MAPPINGS), CALL(brk, CALL, MAPPINGS),
    CALL(madvise, CALL, MAPPINGS), CALL(mlock, CALL, MAPPINGS), CALL(munlock, CALL, MAPPINGS),
    CALL(read, READ, DESCRIPTOR), CALL(readv, READ, DESCRIPTOR), CALL(pread64, READ, DESCRIPTOR),
    CALL(preadv, READ, DESCRIPTOR), CALL(preadv2, READ, DESCRIPTOR), CALL(recvfrom, READ, DESCRIPTOR),
    CALL(recvmsg, READ, DESCRIPTOR), CALL(recvmmsg, READ, DESCRIPTOR), CALL(getdents64, READ, DESCRIPTOR),
    CALL(write, WRITE, DESCRIPTOR), CALL(writev, WRITE, DESCRIPTOR), CALL(pwrite64, WRITE, DESCRIPTOR),
    CALL(pwritev, WRITE, DESCRIPTOR), CALL(pwritev2, WRITE, DESCRIPTOR), CALL(sendto, WRITE, DESCRIPTOR),
    CALL(sendmsg, WRITE, DESCRIPTOR), CALL(sendmmsg, WRITE, DESCRIPTOR), CALL(sendfile, WRITE, DESCRIPTOR),
    CALL(ppoll, POLL, NOTHING), CALL(pselect6, POLL, NOTHING), CALL(epoll_pwait, POLL, NOTHING),
    CALL(epoll_pwait2, POLL, NOTHING), CALL(io_uring_enter, POLL, NOTHING), CALL(io_getevents, POLL, NOTHING),
    CALL(accept, POLL, DESCRIPTOR), CALL(accept4, POLL, DESCRIPTOR), CALL(connect, POLL, DESCRIPTOR),
    CALL(mq_timedreceive, POLL, NOTHING), CALL(msgrcv, POLL, NOTHING),
    CALL(fsync, SYNC, DESCRIPTOR), CALL(fdatasync, SYNC, DESCRIPTOR), CALL(syncfs, SYNC, DESCRIPTOR),
    CALL(sync, SYNC, NOTHING), CALL(msync, SYNC, NOTHING),
    CALL(ioctl, CALL, DESCRIPTOR), CALL(fcntl, CALL, DESCRIPTOR), CALL(flock, CALL, DESCRIPTOR),
    CALL(close, CALL, NOTHING), CALL(ftruncate, CALL, DESCRIPTOR), CALL(fallocate, CALL, DESCRIPTOR),
    CALL(copy_file_range, CALL, DESCRIPTOR), CALL(splice, CALL, DESCRIPTOR),
    CALL(openat, CALL, SECOND_PATH), CALL(statx, CALL, SECOND_PATH), CALL(unlinkat, CALL, SECOND_PATH),
    CALL(mkdirat, CALL, SECOND_PATH), CALL(renameat2, CALL, SECOND_PATH), CALL(faccessat, CALL, SECOND_PATH),
    CALL(nanosleep, SLEEP, NOTHING), CALL(clock_nanosleep, SLEEP, NOTHING), CALL(rt_sigsuspend, SLEEP, NOTHING),
    CALL(rt_sigtimedwait, SLEEP, NOTHING),
    CALL(wait4, CHILD, NOTHING), CALL(waitid, CHILD, NOTHING), CALL(clone, CHILD, NOTHING), CALL(clone3, CHILD, NOTHING),
#ifdef SYS_mmap2
    CALL(mmap2, CALL, MAPPINGS),
#else
    CALL(mmap, CALL, MAPPINGS),
#endif
#ifdef SYS_newfstatat
    CALL(newfstatat, CALL, SECOND_PATH),
#endif
#ifdef SYS_futex_time64 /* 32-bit processors have second forms for large files and times */
    CALL(futex_time64, FUTEX, NOTHING), CALL(ppoll_time64, POLL, NOTHING), CALL(pselect6_time64, POLL, NOTHING),
    CALL(_newselect, POLL, NOTHING), CALL(clock_nanosleep_time64, SLEEP, NOTHING),
    CALL(rt_sigtimedwait_time64, SLEEP, NOTHING), CALL(recvmmsg_time64, READ, DESCRIPTOR),
    CALL(mq_timedreceive_time64, POLL, NOTHING), CALL(sendfile64, WRITE, DESCRIPTOR), CALL(fcntl64, CALL, DESCRIPTOR),
    CALL(ftruncate64, CALL, DESCRIPTOR), CALL(fstatat64, CALL, SECOND_PATH), CALL(stat64, CALL, FIRST_PATH),
#endif
#ifdef SYS_recv
    CALL(recv, READ, DESCRIPTOR), CALL(send, WRITE, DESCRIPTOR),
#endif
#ifdef SYS_poll /* the older calls, which newer architectures lack */
    CALL(poll, POLL, NOTHING), CALL(epoll_wait, POLL, NOTHING), CALL(pause, SLEEP, NOTHING), CALL(vfork, CHILD, NOTHING),
    CALL(open, CALL, FIRST_PATH), CALL(rename, CALL, FIRST_PATH), CALL(unlink, CALL, FIRST_PATH),
    CALL(mkdir, CALL, FIRST_PATH), CALL(access, CALL, FIRST_PATH),
#endif
    // clang-format on
};

static void name_subject(uint32_t pid, const struct thread_state *state, enum subject subject, char *text,
                         size_t capacity) {
    size_t length = 0;
    if (subject == DESCRIPTOR) {
        char link[64];
        snprintf(link, sizeof link, "/proc/%u/fd/%d", pid, (int)state->arguments[0]);
        ssize_t got = readlink(link, text, capacity - 1);
        length = got > 0 ? (size_t)got : 0;
    } else if (subject == FIRST_PATH || subject == SECOND_PATH) {
        length = proc_read_memory(pid, state->arguments[subject == SECOND_PATH], text, capacity - 1);
    }
    text[length] = '\0';
}

/* wchan leaves out the lock's own functions, and so names the function that asked for the lock. These functions sleep
 * for nothing else. Each entry is part of a name, since kernels add prefixes and suffixes. */
static const char *const LOCK_TAKERS[] = {
    "vm_mmap_pgoff",  "vm_munmap",       "sys_mremap",           "do_mremap",          "do_mprotect_pkey",
    "sys_brk",        "do_madvise",      "madvise_lock",         "do_mlock",           "sys_munlock",
    "mm_populate",    "dup_mmap",        "lock_mm_and_find_vma", "do_user_addr_fault", "do_page_fault",
    "mmap_read_lock", "mmap_write_lock", "vma_start_write",      "vma_enter_locked",
};

/* Older kernels name the lock's own function, which every read-write semaphore shares. */
static bool waits_for_address_space(const char *function, bool changes_mappings) {
    for (size_t index = 0; index < COUNT_OF(LOCK_TAKERS); index++)
        if (strstr(function, LOCK_TAKERS[index]))
            return true;
    return changes_mappings && strstr(function, "rwsem_down_");
}

static const struct call *find_call(const struct thread_state *state) {
    static const struct call OTHER = {-1, JD_WAIT_NONE, NOTHING};
    for (size_t index = 0; state->in_call && index < COUNT_OF(CALLS); index++)
        if (CALLS[index].number == state->call)
            return &CALLS[index];
    return &OTHER;
}

/* The penalty is a sleep inside a trap, and so outside any system call. wchan may name the sleep or its callers. */
static bool serves_split_lock_penalty(const char *function) {
    return strstr(function, "split_lock") || strstr(function, "exc_alignment_check") ||
           !strcmp(function, "msleep_interruptible");
}

enum jd_wait wait_in_kernel(const char *function, const struct thread_state *state) {
    if (!state->in_call && serves_split_lock_penalty(function))
        return JD_WAIT_SPLIT_LOCK;
    /* Any call may fault on its arguments, so any may wait for this lock. */
    bool changes_mappings = !state->in_call || find_call(state)->subject == MAPPINGS;
    return waits_for_address_space(function, changes_mappings) ? JD_WAIT_ADDRESS_SPACE : JD_WAIT_NONE;
}

enum jd_wait wait_of_call(const struct thread_state *state) {
    return find_call(state)->wait;
}

enum jd_wait describe_blocked_call(uint32_t pid, uint32_t tid, const struct thread_state *state, char *text,
                                   size_t capacity) {
    const struct call *call = find_call(state);
    text[0] = '\0';
    char function[128];
    proc_read(function, sizeof function, "/proc/%u/task/%u/wchan", pid, tid);
    enum jd_wait in_kernel = wait_in_kernel(function, state);
    if (in_kernel)
        return in_kernel;
    name_subject(pid, state, call->subject, text, capacity);
    bool on_gpu = state->call == SYS_ioctl && (!strncmp(text, "/dev/dri/", 9) || !strncmp(text, "/dev/nvidia", 11));
    return on_gpu ? JD_WAIT_FENCE : call->wait;
}
