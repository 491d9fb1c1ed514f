#include "recorder/launch/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "wire/segment.h"
#include "wire/session.h"

/* The kernel gives out a list such as /proc/vmstat a page at a time, in whole lines. A far shorter read was the last,
 * which saves a call for most files. */
static size_t read_pages(int fd, char *text, size_t capacity) {
    enum { HALF_PAGE_BYTES = 2048 };
    size_t size = 0;
    ssize_t got;
    do {
        got = read(fd, text + size, capacity - size);
        size += got > 0 ? (size_t)got : 0;
    } while (got >= HALF_PAGE_BYTES && size < capacity);
    return size;
}

bool proc_read(char *text, size_t capacity, const char *format, ...) {
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(path, sizeof path, format, values);
    va_end(values);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = fd < 0 ? 0 : read_pages(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    text[size] = '\0';
    return size > 0;
}

bool proc_read_name(uint32_t pid, uint32_t tid, char *name) {
    bool found = proc_read(name, JD_THREAD_NAME_BYTES + 1, "/proc/%u/task/%u/comm", pid, tid);
    name[strcspn(name, "\n")] = '\0';
    return found;
}

/* The line has an id for each namespace, from that of /proc inwards. */
uint32_t proc_inner_id(uint32_t pid, uint32_t tid) {
    char status[JD_STATUS_BYTES];
    char *line =
        proc_read(status, sizeof status, "/proc/%u/task/%u/status", pid, tid) ? strstr(status, "\nNSpid:\t") : NULL;
    if (!line)
        return 0;
    char *ids = strchr(line, '\t') + 1;
    ids[strcspn(ids, "\n")] = '\0';
    const char *innermost = strrchr(ids, '\t');
    return innermost ? (uint32_t)strtoul(innermost, NULL, 10) : 0;
}

uint64_t proc_cpu_ns(uint32_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &time))
        return 0;
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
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
