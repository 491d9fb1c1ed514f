#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* A symlink stays, and what it leads to is replaced. */
static FILE *open_beside(struct output_file *file, const char *path, mode_t mode) {
    char *resolved = realpath(path, NULL);
    file->final = resolved ? resolved : copy_string(path);
    file->fresh = format_string("%s.XXXXXX", file->final);
    int fd = mkostemp(file->fresh, O_CLOEXEC);
    if (fd < 0) {
        file->fresh[0] = '\0';
        return NULL;
    }
    (void)fchmod(fd, mode); /* FAT has no modes to set */
    return fdopen(fd, "w");
}

bool output_file_open(struct output_file *file, const char *path, const char *input, struct error *error) {
    struct stat old, read, standard;
    bool is_dash = !strcmp(path, "-");
    bool exists = !is_dash && !stat(path, &old);
    *file = (struct output_file){.name = is_dash ? "standard output" : path};
    if (exists && S_ISREG(old.st_mode) && !(strcmp(input, "-") ? stat(input, &read) : fstat(STDIN_FILENO, &read)) &&
        is_same_file(&old, &read))
        return fail(error, "%s is the file to be read, so it cannot be written too", path);
    if (is_dash || (exists && !fstat(STDOUT_FILENO, &standard) && is_same_file(&old, &standard)))
        file->out = stdout;
    else if (exists && !S_ISREG(old.st_mode))
        file->out = fopen(path, "we");
    else if (!exists || !access(path, W_OK))
        file->out = open_beside(file, path, exists ? old.st_mode & 0777 : usual_mode());
    if (file->out)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    output_file_discard(file);
    return false;
}

bool output_file_close(struct output_file *file, struct error *error) {
    int cause = fflush(file->out) ? errno : ferror(file->out) ? EIO : 0;
    if (file->out != stdout && fclose(file->out) && !cause)
        cause = errno;
    file->out = NULL;
    if (!cause && file->fresh && rename(file->fresh, file->final))
        cause = errno;
    if (!cause && file->fresh)
        file->fresh[0] = '\0';
    output_file_discard(file);
    return !cause || fail(error, "cannot write %s: %s", file->name, strerror(cause));
}

void output_file_discard(struct output_file *file) {
    if (file->out && file->out != stdout)
        fclose(file->out);
    if (file->fresh && file->fresh[0])
        unlink(file->fresh);
    free(file->fresh);
    free(file->final);
    *file = (struct output_file){.name = file->name};
}
