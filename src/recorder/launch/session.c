#include "recorder/launch/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "recorder/launch/bell.h"
#include "recorder/launch/proc.h"
#include "wire/segment.h"

/* A folder with no lock may be one that is just being made. */
enum { GRACE_SECONDS = 10 };
/* judder makes two levels, and a program may add more. */
enum { REMOVED_LEVELS = 16 };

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
            remove_tree(dirfd(all), entry->d_name, REMOVED_LEVELS);
    if (all)
        closedir(all);
}

/* Returns the settings file, empty and locked, or -1. Root's programs may become other users, who must still be able to
 * add segments, but to list or open none. */
static int make_folder(const char *folder) {
    char path[JD_PATH_BYTES];
    snprintf(path, sizeof path, "%s/" JD_SETTINGS_FILE, folder);
    if (mkdir(folder, 0700) || chmod(folder, geteuid() ? 0700 : 01733))
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || (!flock(fd, LOCK_EX) && !fchmod(fd, 0644)))
        return fd;
    close(fd);
    return -1;
}

static bool make_folders(struct session *session) {
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return false;
    snprintf(session->folder, sizeof session->folder, "%s/%016" PRIx64 "%016" PRIx64, session->outer, secret[0],
             secret[1]);
    session->lock_fd = chmod(session->outer, geteuid() ? 0700 : 0711) ? -1 : make_folder(session->folder);
    return session->lock_fd >= 0;
}

static void share_with_sandboxes(const struct session *session, const char *name) {
    char from[JD_PATH_BYTES], to[JD_PATH_BYTES];
    snprintf(from, sizeof from, "%s/%s", session->folder, name);
    snprintf(to, sizeof to, "%s/%s", session->sandbox_folder, name);
    (void)!link(from, to);
}

void session_admit_sandboxes(struct session *session) {
    char folder[sizeof session->sandbox_folder], path[JD_PATH_BYTES];
    snprintf(folder, sizeof folder, "%s" JD_SANDBOX_SUFFIX, session->folder);
    snprintf(path, sizeof path, "%s" JD_AGENT_MOUNT_SUFFIX, folder);
    session->sandbox_lock_fd = mkdir(path, 0700) ? -1 : make_folder(folder);
    if (session->sandbox_lock_fd < 0)
        return;
    strcpy(session->sandbox_folder, folder);
    share_with_sandboxes(session, JD_FILTERED_PIPE);
    share_with_sandboxes(session, JD_BELL_FILE);
}

/* The run can do without. */
static void make_filtered_pipe(struct session *session) {
    char path[JD_PATH_BYTES];
    snprintf(path, sizeof path, "%s/" JD_FILTERED_PIPE, session->folder);
    int fd = mkfifo(path, 0600) ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && !fchmod(fd, 0644) && write(fd, "", 1) == 1)
        session->filtered_fd = fd;
    else if (fd >= 0)
        close(fd);
}

bool session_has_filtered_process(const struct session *session) {
    int unread = 1;
    return !ioctl(session->filtered_fd, FIONREAD, &unread) && !unread;
}

bool session_open(struct session *session, struct error *error) {
    remove_abandoned();
    *session = (struct session){.outer = JD_SHARED_MEMORY "/" JD_SESSION_PREFIX "XXXXXX",
                                .lock_fd = -1,
                                .sandbox_lock_fd = -1,
                                .filtered_fd = -1};
    session->settings.version = JD_WIRE_VERSION;
    char status[JD_STATUS_BYTES];
    if (proc_read(status, sizeof status, "/proc/self/status"))
        session->settings.seccomp_filters = jd_count_seccomp_filters(status);
    if (!mkdtemp(session->outer)) {
        session->outer[0] = '\0';
        return fail(error, "cannot make a folder in " JD_SHARED_MEMORY ": %s", strerror(errno));
    }
    if (make_folders(session)) {
        make_filtered_pipe(session);
        session->bell = bell_make(session->folder);
        return true;
    }
    fail(error, "cannot set up %s: %s", session->outer, strerror(errno));
    session_close(session);
    return false;
}

static bool write_settings(int fd, const struct jd_settings *settings) {
    errno = ENOSPC;
    return pwrite(fd, settings, sizeof *settings, 0) == sizeof *settings;
}

static bool publish_for_sandboxes(const struct session *session) {
    struct jd_settings settings = session->settings;
    char agent_mount[JD_PATH_BYTES];
    snprintf(agent_mount, sizeof agent_mount, "%s" JD_AGENT_MOUNT_SUFFIX, session->sandbox_folder);
    jd_move_agent(&settings, agent_mount);
    for (struct jd_variable *each = settings.variables; each < settings.variables + settings.variable_count; each++)
        if (!strcmp(each->name, JD_SESSION_VARIABLE))
            snprintf(each->entry, sizeof each->entry, "%s", session->sandbox_folder);
    settings.sandbox = JD_SANDBOX_INSIDE;
    settings.tracer_pid = 0; /* the number may be another process's there */
    return write_settings(session->sandbox_lock_fd, &settings);
}

bool session_publish(struct session *session, struct error *error) {
    bool admits = session->sandbox_lock_fd >= 0 && publish_for_sandboxes(session);
    session->settings.sandbox = admits ? JD_SANDBOX_GRANTED : JD_SANDBOX_REFUSED;
    return write_settings(session->lock_fd, &session->settings) ||
           fail(error, "cannot write in " JD_SHARED_MEMORY ": %s", strerror(errno));
}

void session_withdraw(const struct session *session) {
    (void)!ftruncate(session->lock_fd, 0);
    (void)!ftruncate(session->sandbox_lock_fd, 0);
}

static void close_if_open(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void session_close(struct session *session) {
    close_if_open(&session->lock_fd);
    close_if_open(&session->sandbox_lock_fd);
    close_if_open(&session->filtered_fd);
    remove_tree(AT_FDCWD, session->outer, REMOVED_LEVELS);
    session->outer[0] = '\0';
}
