#include "ui/cli/output_file.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/same_file.h"
#include "ui/cli/output_names.h"
#include "ui/cli/replace_file.h"

/* The file that is not yet whole. A command writes one at a time. */
static _Atomic(const char *) unfinished;

static void remove_unfinished(int number) {
    const char *path = unfinished;
    if (path)
        unlink(path);
    raise(number);
}

static void remove_at_signals(const char *path) {
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ};
    unfinished = path;
    for (size_t index = 0; index < sizeof SIGNALS / sizeof *SIGNALS; index++) {
        struct sigaction old;
        if (!sigaction(SIGNALS[index], NULL, &old) && old.sa_handler == SIG_DFL)
            sigaction(SIGNALS[index],
                      &(struct sigaction){.sa_handler = remove_unfinished, .sa_flags = (int)SA_RESETHAND}, NULL);
    }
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
    FILE *out = open_replacement(file->final, mode, &file->temporary);
    if (out)
        remove_at_signals(file->temporary);
    return out;
}

bool output_file_open(struct output_file *file, const char *path, const char *input, struct error *error) {
    struct stat old, read, standard;
    bool is_dash = !strcmp(path, "-");
    bool exists = is_dash ? !fstat(STDOUT_FILENO, &old) : !stat(path, &old);
    *file = (struct output_file){.name = is_dash ? "standard output" : path};
    if (exists && S_ISREG(old.st_mode) && !(strcmp(input, "-") ? stat(input, &read) : fstat(STDIN_FILENO, &read)) &&
        is_same_file(&old, &read))
        return fail(error, "%s is the file to be read, so it cannot be written too", file->name);
    if (is_recording_name(path))
        return fail(error, "%s is the name of a recording; choose another name for the output", path);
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
    int cause =
        file->temporary ? finish_replacement(file->out, file->temporary, file->final) : flush_and_close(file->out);
    file->out = NULL;
    output_file_discard(file);
    return !cause || fail(error, "cannot write %s: %s", file->name, strerror(cause));
}

void output_file_discard(struct output_file *file) {
    if (file->out && file->out != stdout)
        fclose(file->out);
    if (file->out && file->temporary)
        unlink(file->temporary);
    unfinished = NULL;
    free(file->temporary);
    free(file->final);
    *file = (struct output_file){.name = file->name};
}
