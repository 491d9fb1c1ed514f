#include "recorder/launch/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "recorder/launch/proc.h"
#include "wire/segment.h"

/* A folder with no lock may be one that is just being made. */
enum { GRACE_SECONDS = 10 };

static DIR *open_folder(int parent_fd, const char *name) {
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder && fd >= 0)
        close(fd);
    return folder;
}

static void remove_tree(int parent_fd, const char *name, int levels) {
    DIR *folder = open_folder(parent_fd, name);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            unlinkat(dirfd(folder), entry->d_name, 0) && levels > 1)
            remove_tree(dirfd(folder), entry->d_name, levels - 1);
    if (folder)
        closedir(folder);
    unlinkat(parent_fd, name, AT_REMOVEDIR);
}

static bool is_abandoned(int parent_fd, const char *name) {
    DIR *outer = open_folder(parent_fd, name);
    struct stat status;
    bool abandoned = outer && !fstat(dirfd(outer), &status) && status.st_uid == geteuid();
    bool has_settings = false;
    for (struct dirent *entry; abandoned && (entry = readdir(outer));) {
        char path[NAME_MAX + sizeof "/" JD_SETTINGS_FILE];
        snprintf(path, sizeof path, "%s/" JD_SETTINGS_FILE, entry->d_name);
        int fd =
            entry->d_name[0] == '.' ? -1 : openat(dirfd(outer), path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat settings;
        if (fd >= 0) {
            has_settings = !fstat(fd, &settings) && settings.st_size;
            abandoned = !flock(fd, LOCK_SH | LOCK_NB);
            close(fd);
        }
    }
    if (outer)
        closedir(outer);
    return abandoned && (has_settings || time(NULL) - status.st_mtime > GRACE_SECONDS);
}

static void remove_abandoned(void) {
    DIR *all = opendir(JD_SHARED_MEMORY);
    for (struct dirent *entry; all && (entry = readdir(all));)
        if (!strncmp(entry->d_name, JD_SESSION_PREFIX, strlen(JD_SESSION_PREFIX)) &&
            is_abandoned(dirfd(all), entry->d_name))
            remove_tree(dirfd(all), entry->d_name, 2);
    if (all)
        closedir(all);
}

static bool make_folders(struct session *session) {
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return false;
    snprintf(session->folder, sizeof session->folder, "%s/%016" PRIx64 "%016" PRIx64, session->outer, secret[0],
             secret[1]);
    /* Root's programs may become other users, who must still be able to add segments, but to list or open none. */
    bool is_root = !geteuid();
    char path[sizeof session->folder + sizeof "/" JD_SETTINGS_FILE];
    snprintf(path, sizeof path, "%s/" JD_SETTINGS_FILE, session->folder);
    if (chmod(session->outer, is_root ? 0711 : 0700) || mkdir(session->folder, 0700) ||
        chmod(session->folder, is_root ? 01733 : 0700))
        return false;
    session->lock_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return session->lock_fd >= 0 && !flock(session->lock_fd, LOCK_EX) && !fchmod(session->lock_fd, 0644);
}

bool session_open(struct session *session, struct error *error) {
    remove_abandoned();
    *session = (struct session){.outer = JD_SHARED_MEMORY "/" JD_SESSION_PREFIX "XXXXXX", .lock_fd = -1};
    session->settings.version = JD_WIRE_VERSION;
    char status[JD_STATUS_BYTES];
    if (proc_read(status, sizeof status, "/proc/self/status"))
        session->settings.seccomp_filters = jd_count_seccomp_filters(status);
    if (!mkdtemp(session->outer)) {
        session->outer[0] = '\0';
        return fail(error, "cannot make a folder in " JD_SHARED_MEMORY ": %s", strerror(errno));
    }
    if (make_folders(session))
        return true;
    fail(error, "cannot set up %s: %s", session->outer, strerror(errno));
    session_close(session);
    return false;
}

bool session_publish(struct session *session, struct error *error) {
    errno = ENOSPC;
    return pwrite(session->lock_fd, &session->settings, sizeof session->settings, 0) == sizeof session->settings ||
           fail(error, "cannot write in " JD_SHARED_MEMORY ": %s", strerror(errno));
}

void session_withdraw(const struct session *session) {
    (void)!ftruncate(session->lock_fd, 0);
}

void session_close(struct session *session) {
    if (session->lock_fd >= 0)
        close(session->lock_fd);
    session->lock_fd = -1;
    remove_tree(AT_FDCWD, session->outer, 2);
    session->outer[0] = '\0';
}
