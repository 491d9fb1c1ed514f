#include "recorder/launch/proc.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"

bool proc_read(char *text, size_t capacity, const char *format, ...) {
    char path[128];
    va_list values;
    va_start(values, format);
    vsnprintf(path, sizeof path, format, values);
    va_end(values);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

size_t proc_read_memory(uint32_t pid, uint64_t address, void *to, size_t size) {
    ssize_t got = process_vm_readv((pid_t)pid, &(struct iovec){to, size}, 1,
                                   &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

uint64_t proc_cpu_ns(uint32_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &time))
        return 0;
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

bool proc_is_stopped(uint32_t pid) {
    char status[128];
    const char *name_end =
        proc_read(status, sizeof status, "/proc/%u/task/%u/stat", pid, pid) ? strrchr(status, ')') : NULL;
    return name_end && name_end[1] && (name_end[2] == 'T' || name_end[2] == 't');
}

int proc_open_thread(uint32_t pid, uint32_t tid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/syscall", pid, tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The file holds "running"; or the call's number, its arguments, sp and pc; or -1, sp and pc. */
bool proc_thread_state(int fd, struct thread_state *state) {
    char text[256];
    ssize_t size = pread(fd, text, sizeof text - 1, 0);
    if (size <= 0)
        return false;
    text[size] = '\0';
    *state = (struct thread_state){.runnable = text[0] == 'r'};
    if (state->runnable)
        return true;
    char *at = text;
    state->call = strtol(at, &at, 10);
    state->in_call = state->call >= 0;
    for (size_t index = 0; state->in_call && index < COUNT_OF(state->arguments); index++)
        state->arguments[index] = strtoull(at, &at, 16);
    state->sp = strtoull(at, &at, 16);
    state->pc = strtoull(at, &at, 16);
    return state->pc != 0;
}

enum subject { NOTHING, DESCRIPTOR, FIRST_PATH, SECOND_PATH };

#define CALL(name, wait, subject) \
    { SYS_##name, JD_WAIT_##wait, subject }

static const struct {
    long number;
    enum jd_wait wait;
    enum subject subject;
} CALLS[] = {
    // clang-format off
    CALL(futex, FUTEX, NOTHING),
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
    } else if (subject != NOTHING) {
        length = proc_read_memory(pid, state->arguments[subject == SECOND_PATH], text, capacity - 1);
    }
    text[length] = '\0';
}

enum jd_wait proc_describe_call(uint32_t pid, const struct thread_state *state, char *text, size_t capacity) {
    text[0] = '\0';
    for (size_t index = 0; state->in_call && index < COUNT_OF(CALLS); index++) {
        if (CALLS[index].number != state->call)
            continue;
        name_subject(pid, state, CALLS[index].subject, text, capacity);
        bool on_gpu = state->call == SYS_ioctl && (!strncmp(text, "/dev/dri/", 9) || !strncmp(text, "/dev/nvidia", 11));
        return on_gpu ? JD_WAIT_FENCE : CALLS[index].wait;
    }
    return JD_WAIT_NONE;
}
