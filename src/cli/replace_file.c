#include "cli/replace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

/* Whether it is a name such as /dev/stdout, which leads to a regular file when output is redirected. */
static bool is_directly_in_dev(const char *path) {
    const char *slash = strrchr(path, '/');
    char *folder = format_string("%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    struct stat found, devices;
    bool same = !stat(folder, &found) && !stat("/dev", &devices) && found.st_dev == devices.st_dev &&
                found.st_ino == devices.st_ino;
    free(folder);
    return same;
}

/* Returns 0 or an errno. */
static int write_and_close(int fd, const char *text) {
    int cause = fchmod(fd, 0644) && errno != EPERM ? errno : 0; /* FAT has no modes to set */
    if (!cause && dprintf(fd, "%s", text) < 0)
        cause = errno;
    return close(fd) && !cause ? errno : cause;
}

/* The new file is made under a fresh name, and a rename replaces a symlink itself, so neither step follows one. */
bool replace_file(const char *path, const char *role, const char *text, struct error *error) {
    char *fresh = format_string("%s.XXXXXX", path);
    int fd = mkostemp(fresh, O_CLOEXEC);
    int cause = fd < 0 ? errno : write_and_close(fd, text);
    if (!cause && rename(fresh, path))
        cause = errno;
    if (cause && fd >= 0)
        unlink(fresh);
    free(fresh);
    return !cause || fail(error, "cannot write %s %s: %s", role, path, strerror(cause));
}

bool can_replace_file(const char *path, const char *role, struct error *error) {
    struct stat file;
    if ((!lstat(path, &file) && !S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode)) || is_directly_in_dev(path))
        return fail(error, "%s is no ordinary file, so %s cannot take its place", path, role);
    return true;
}
