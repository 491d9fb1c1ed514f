#include "ui/cli/replace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "ui/cli/output_names.h"

static char *beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return format_string("%.*s%s", slash ? (int)(slash - path) + 1 : 0, path, name);
}

/* Whether it is a name such as /dev/stdout, which leads to a regular file when output is redirected. */
static bool is_directly_in_dev(const char *path) {
    char *folder = beside(path, ".");
    struct stat found, devices;
    bool same = !stat(folder, &found) && !stat("/dev", &devices) && found.st_dev == devices.st_dev &&
                found.st_ino == devices.st_ino;
    free(folder);
    return same;
}

/* The temporary name is short, because the final name may already be at the length limit. */
FILE *open_replacement(const char *path, mode_t mode, char **temporary) {
    *temporary = beside(path, ".judder-XXXXXX");
    int fd = mkostemp(*temporary, O_CLOEXEC);
    if (fd < 0) {
        int cause = errno;
        free(*temporary);
        *temporary = NULL;
        errno = cause;
        return NULL;
    }
    (void)fchmod(fd, mode); /* FAT has no modes to set */
    FILE *out = fdopen(fd, "w");
    if (!out)
        out_of_memory();
    return out;
}

int flush_and_close(FILE *out) {
    /* After a failed write the buffer may be empty, so the flush succeeds, and errno is still that write's. */
    int cause = !fflush(out) && !ferror(out) ? 0 : errno ? errno : EIO;
    return out != stdout && fclose(out) && !cause ? errno : cause;
}

int finish_replacement(FILE *out, const char *temporary, const char *path) {
    int cause = flush_and_close(out);
    if (!cause && rename(temporary, path))
        cause = errno;
    if (cause)
        unlink(temporary);
    return cause;
}

/* The new file is made under a temporary name, and a rename replaces a symlink itself, so neither step follows one. */
bool replace_file(const char *path, const char *role, const char *text, struct error *error) {
    char *temporary;
    FILE *out = open_replacement(path, 0644, &temporary);
    int cause = !out || fputs(text, out) < 0 ? errno : 0;
    int last_cause = out ? finish_replacement(out, temporary, path) : 0;
    cause = cause ? cause : last_cause;
    free(temporary);
    return !cause || fail(error, "cannot write %s %s: %s", role, path, strerror(cause));
}

bool can_replace_file(const char *path, const char *role, struct error *error) {
    struct stat file;
    if ((!lstat(path, &file) && !S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode)) || is_directly_in_dev(path))
        return fail(error, "%s is not a regular file, so %s cannot take its place", path, role);
    return !is_recording_name(path) || fail(error, "%s is the name of a recording, so %s cannot have it", path, role);
}
