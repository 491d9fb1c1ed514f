#include "recorder/launch/runtime_control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/segment.h"
#include "wire/session.h"

static bool refuse(struct error *error, pid_t pid, const char *reason) {
    return fail(error, "cannot reach the traces of process %d: %s", pid, reason);
}

bool runtime_control_find_segment(pid_t pid, char path[PATH_MAX], struct error *error) {
    snprintf(path, PATH_MAX, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return refuse(error, pid,
                      errno == ENOENT   ? "there is no such process"
                      : errno == EACCES ? "it is another user's"
                                        : strerror(errno));
    const char *found = NULL;
    char line[PATH_MAX];
    while (!found && fgets(line, sizeof line, maps)) {
        found = strstr(line, " " JD_SHARED_MEMORY "/" JD_STANDALONE_PREFIX);
        found = found ? found : strstr(line, " " JD_SHARED_MEMORY "/" JD_SESSION_PREFIX);
    }
    fclose(maps);
    if (!found)
        return refuse(error, pid, "it does not link libjudder, or has JUDDER_ATTACH=0");
    snprintf(path, PATH_MAX, "%.*s", (int)strcspn(found + 1, " \n"), found + 1);
    return true;
}

/* Returns what is wrong, or null. Root is held to the same rule, since the process itself chose the path. */
static const char *examine(int fd) {
    struct stat file;
    struct jd_header header;
    uint32_t started = 0;
    const off_t table = offsetof(struct jd_segment, switches);
    if (fstat(fd, &file) || !S_ISREG(file.st_mode) || file.st_uid != geteuid())
        return "it is another user's";
    if (file.st_size < JD_POOL_OFFSET || pread(fd, &header, sizeof header, 0) != sizeof header ||
        header.magic != JD_SEGMENT_MAGIC || header.version != JD_WIRE_VERSION)
        return "it has another version of libjudder";
    if (pread(fd, &started, sizeof started, table + (off_t)offsetof(struct jd_switches, started)) < 0 || !started)
        return "it declares none";
    /* Touching a page that a full /dev/shm cannot supply would raise SIGBUS. */
    int failure = posix_fallocate(fd, table, sizeof(struct jd_switches));
    return failure ? strerror(failure) : NULL;
}

struct jd_switches *runtime_control_open(pid_t pid, struct error *error) {
    char path[PATH_MAX];
    if (!runtime_control_find_segment(pid, path, error))
        return NULL;
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        refuse(error, pid,
               errno == EACCES   ? "it is another user's"
               : errno == ENOENT ? "its shared memory has been removed"
                                 : strerror(errno));
        return NULL;
    }
    const char *problem = examine(fd);
    struct jd_segment *segment =
        problem ? MAP_FAILED : mmap(NULL, sizeof *segment, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (segment == MAP_FAILED)
        refuse(error, pid, problem ? problem : strerror(errno));
    close(fd);
    return segment == MAP_FAILED ? NULL : &segment->switches;
}

void runtime_control_close(struct jd_switches *table) {
    munmap((char *)table - offsetof(struct jd_segment, switches), sizeof(struct jd_segment));
}
