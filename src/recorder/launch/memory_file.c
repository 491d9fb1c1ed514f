#include "recorder/launch/memory_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/memory_reads.h"

enum { RETRY_US = 1000 };

struct memory_file {
    uint32_t pid;
    int fd;
    uint64_t offset;
    int64_t until_ns;
};

static ssize_t read_file(void *cookie, char *to, size_t capacity) {
    struct memory_file *file = cookie;
    for (;;) {
        size_t size = proc_read_memory_file(file->pid, file->fd, file->offset, to, capacity);
        file->offset += size;
        if (size || errno != EWOULDBLOCK)
            return (ssize_t)size;
        if (monotonic_ns() >= file->until_ns)
            return -1;
        usleep(RETRY_US);
    }
}

static int close_file(void *cookie) {
    struct memory_file *file = cookie;
    close(file->fd);
    free(file);
    return 0;
}

FILE *open_memory_file(uint32_t pid, const char *name, int64_t timeout_ns) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct memory_file *file = allocate(sizeof *file);
    *file = (struct memory_file){pid, fd, .until_ns = monotonic_ns() + timeout_ns};
    FILE *stream = fopencookie(file, "r", (cookie_io_functions_t){.read = read_file, .close = close_file});
    if (!stream)
        close_file(file);
    return stream;
}
