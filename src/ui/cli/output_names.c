#include "ui/cli/output_names.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/units.h"
#include "model/catalog.h"

#define SUFFIX ".judder"

enum { FOLDER_BYTES = PATH_MAX - NAME_MAX - 1, MOST_IN_ONE_SECOND = 1000 };

/* With a slash at its end. */
static bool find_state_folder(char *folder) {
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && *state == '/')
        return snprintf(folder, FOLDER_BYTES, "%s/judder/", state) < FOLDER_BYTES;
    return home && *home == '/' && snprintf(folder, FOLDER_BYTES, "%s/.local/state/judder/", home) < FOLDER_BYTES;
}

static void make_folders(char *folder) {
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
}

static int create_in(const char *folder, const char *stem, char *path) {
    int fd = -1;
    errno = EEXIST;
    for (int number = 1; fd < 0 && errno == EEXIST && number < MOST_IN_ONE_SECOND; number++) {
        if (number == 1)
            snprintf(path, PATH_MAX, "%s%s" SUFFIX, folder, stem);
        else
            snprintf(path, PATH_MAX, "%s%s-%d" SUFFIX, folder, stem, number);
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return fd;
}

int create_recording(const char *program, char path[PATH_MAX], struct error *error) {
    char stem[96];
    size_t length = (size_t)snprintf(stem, sizeof stem, "%.48s", base_name(program));
    for (size_t at = 0; at < length; at++)
        if (!isalnum((unsigned char)stem[at]) && (!at || !strchr("+-.", stem[at])))
            stem[at] = '_';
    struct tm now;
    strftime(stem + length, sizeof stem - length, "-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));

    int fd = create_in("", stem, path);
    if (fd >= 0)
        return fd;
    fail(error, "cannot write %s: %s; name another file with -o", path, strerror(errno));
    char folder[FOLDER_BYTES];
    if (!find_state_folder(folder))
        return -1;
    make_folders(folder);
    return create_in(folder, stem, path);
}

bool is_recording_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, SUFFIX);
}

static void look_in(const char *folder, char *path, int64_t *newest_ns) {
    DIR *files = opendir(*folder ? folder : ".");
    for (struct dirent *entry; files && (entry = readdir(files));) {
        struct stat file;
        if (!is_recording_name(entry->d_name) || fstatat(dirfd(files), entry->d_name, &file, 0) ||
            !S_ISREG(file.st_mode))
            continue;
        int64_t modified_ns = file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec;
        if (modified_ns > *newest_ns) {
            *newest_ns = modified_ns;
            snprintf(path, PATH_MAX, "%s%s", folder, entry->d_name);
        }
    }
    if (files)
        closedir(files);
}

const char *given_or_newest(const char *file) {
    static char path[PATH_MAX];
    if (file)
        return file;
    int64_t newest_ns = -1;
    char folder[FOLDER_BYTES];
    look_in("", path, &newest_ns);
    if (find_state_folder(folder))
        look_in(folder, path, &newest_ns);
    if (newest_ns >= 0)
        return path;
    say("there is no " SUFFIX " file in this folder; name one, or make one with judder run -- PROGRAM");
    return NULL;
}
