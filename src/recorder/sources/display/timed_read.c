/* O_NONBLOCK does nothing for a regular file, and even stat may block. So a thread makes the calls. */
#include "recorder/sources/display/timed_read.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

enum { STACK_BYTES = 256 << 10 };

/* It is static, since the thread may outlive the call. */
static struct {
    pthread_t thread;
    bool is_abandoned;
    char path[PATH_MAX];
    uint8_t bytes[TIMED_READ_BYTES];
    size_t size;
} job;

static void *read_file(void *unused) {
    struct stat status;
    int fd = stat(job.path, &status) || !S_ISREG(status.st_mode) ? -1 : open(job.path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, job.bytes, sizeof job.bytes);
    if (fd >= 0)
        close(fd);
    job.size = size > 0 ? (size_t)size : 0;
    return unused;
}

static bool start_thread(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool is_started = !pthread_create(&job.thread, &attributes, read_file, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

static bool join_within(int64_t timeout_ns) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t until_ns = now.tv_sec * SECOND + now.tv_nsec + timeout_ns;
    return !pthread_timedjoin_np(job.thread, NULL, &(struct timespec){until_ns / SECOND, until_ns % SECOND});
}

size_t timed_read(const char *path, uint8_t bytes[TIMED_READ_BYTES], int64_t timeout_ns) {
    if (job.is_abandoned && !join_within(0))
        return 0;
    job.is_abandoned = false;
    snprintf(job.path, sizeof job.path, "%s", path);
    if (start_thread())
        job.is_abandoned = !join_within(timeout_ns);
    else
        read_file(NULL); /* at the limit on threads, waiting is better than seeing nothing */
    if (job.is_abandoned)
        return 0;
    memcpy(bytes, job.bytes, job.size);
    return job.size;
}
