/* A preloaded library that makes one allocation or write fail, in judder's own process or in its helper for symbols.
 * Other processes are left alone.
 *
 *   FAIL=allocation:N   the Nth allocation, from 1        FAIL=site:N    the first allocation at the place N
 *   FAIL=exhaustion:N   that one, and all that follow     FAIL=write:N   the Nth write, sync or rename
 *   FAIL=survey         none, but list each allocation's place, and each write
 *
 * It notes what it did in the file that FAIL_LOG names.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

/* Enough to see past this library, and judder's helpers for memory and arrays. */
enum { SITE_FRAMES = 7 };

static const char *mode;
static unsigned long chosen;
static pid_t victim;
static const char *log_path;

/* Shared with the helper, which is a fork. */
static struct {
    unsigned long allocations, writes;
    bool site_has_failed;
} * counts;

static __attribute__((constructor)) void start(void) {
    mode = getenv("FAIL");
    log_path = getenv("FAIL_LOG");
    if (!mode || !log_path || strcmp(program_invocation_short_name, "judder") != 0)
        return;
    chosen = strchr(mode, ':') ? strtoul(strchr(mode, ':') + 1, NULL, 10) : 0;
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    close(open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    backtrace(&(void *){NULL}, 1); /* its first call loads a library, and allocates */
    victim = getpid();
}

static bool is_victim(void) {
    char name[16] = "";
    return victim && (victim == getpid() || (!prctl(PR_GET_NAME, name) && !strcmp(name, "judder-symbols")));
}

static bool mode_is(const char *name) {
    return is_victim() && !strncmp(mode, name, strlen(name));
}

/* The log is opened anew each time, because the helper closes the descriptors that it inherits. */
static void note(const char *what, unsigned long number) {
    char line[64];
    int fd = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    syscall(SYS_write, fd, line, snprintf(line, sizeof line, "%s %lu\n", what, number));
    close(fd);
}

/* Offsets within pages are the same in every run. */
static unsigned long site(void) {
    void *frames[SITE_FRAMES];
    unsigned long hash = 0;
    for (int index = backtrace(frames, SITE_FRAMES); index--;)
        hash = hash * 4099 + ((unsigned long)frames[index] & 0xFFF);
    return hash;
}

static __attribute__((noinline)) bool allocation_fails(void) {
    unsigned long number = is_victim() ? __atomic_add_fetch(&counts->allocations, 1, __ATOMIC_RELAXED) : 0;
    unsigned long place = mode_is("survey") || mode_is("site") ? site() : 0;
    if (mode_is("survey"))
        note("allocation", place);
    bool fails =
        (mode_is("allocation") && number == chosen) || (mode_is("exhaustion") && number >= chosen) ||
        (mode_is("site") && place == chosen && !__atomic_exchange_n(&counts->site_has_failed, true, __ATOMIC_RELAXED));
    if (fails) {
        note("failed", number);
        errno = ENOMEM;
    }
    return fails;
}

void *malloc(size_t size) {
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return allocation_fails() ? NULL : __libc_realloc(block, size);
}

static bool write_fails(void) {
    if (mode_is("survey"))
        note("write", 0);
    if (!mode_is("write") || __atomic_add_fetch(&counts->writes, 1, __ATOMIC_RELAXED) != chosen)
        return false;
    note("failed", chosen);
    errno = ENOSPC;
    return true;
}

/* Half of the bytes get through first, as they do when a disk fills. */
ssize_t write(int fd, const void *bytes, size_t size) {
    if (!write_fails())
        return syscall(SYS_write, fd, bytes, size);
    syscall(SYS_write, fd, bytes, size / 2);
    errno = ENOSPC;
    return -1;
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    return write_fails() ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

int fdatasync(int fd) {
    return write_fails() ? -1 : (int)syscall(SYS_fdatasync, fd);
}

int rename(const char *from, const char *to) {
    return write_fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
