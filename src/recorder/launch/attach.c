#include "recorder/launch/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "wire/segment.h"

static bool find_segment(struct attachment *attachment, struct error *error) {
    int pid = attachment->pid;
    char maps_path[32];
    snprintf(maps_path, sizeof maps_path, "/proc/%d/maps", pid);
    FILE *maps = fopen(maps_path, "re");
    if (!maps)
        return fail(error, "cannot attach to process %d: %s", pid,
                    errno == ENOENT   ? "there is no such process"
                    : errno == EACCES ? "it is another user's, or does not let itself be inspected"
                                      : strerror(errno));
    bool is_recorded = false;
    for (char line[PATH_MAX + 128]; !attachment->path[0] && fgets(line, sizeof line, maps);) {
        const char *path = strstr(line, " " JD_SHARED_MEMORY "/" JD_STANDALONE_PREFIX);
        if (path)
            sscanf(path, "%95s", attachment->path);
        is_recorded |= strstr(line, " " JD_SHARED_MEMORY "/" JD_SESSION_PREFIX) != NULL;
    }
    fclose(maps);
    if (attachment->path[0])
        return true;
    return fail(error, "cannot attach to process %d: %s", pid,
                is_recorded
                    ? "it was started by judder run; judder top shows that recording"
                    : "it does not link libjudder, or has JUDDER_ATTACH=0; quit it and start it again with judder run");
}

static bool open_segment(struct attachment *attachment, pid_t pid, struct error *error) {
    *attachment = (struct attachment){.pid = pid, .fd = -1};
    if (!find_segment(attachment, error))
        return false;
    attachment->fd = open(attachment->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (attachment->fd < 0)
        return fail(error, "cannot attach to process %d: %s: %s", pid, attachment->path, strerror(errno));
    struct jd_header header;
    if (pread(attachment->fd, &header, sizeof header, 0) != sizeof header || header.magic != JD_SEGMENT_MAGIC ||
        header.version != JD_WIRE_VERSION)
        return fail(error, "cannot attach to process %d: it has another version of libjudder", pid);
    attachment->clock = header.clock == JD_CLOCK_CYCLES ? JD_CLOCK_CYCLES : JD_CLOCK_MONOTONIC;
    snprintf(attachment->program, sizeof attachment->program, "%.*s", (int)sizeof header.name, header.name);
    return true;
}

/* This kind of lock is apart from the flock that the program holds. */
bool attach_open(struct attachment *attachment, pid_t pid, struct error *error) {
    return open_segment(attachment, pid, error) &&
           (!fcntl(attachment->fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) ||
            fail(error, "cannot attach to process %d: it is already being recorded", pid));
}

/* It only tests the lock, so that a recorder that is attaching at this moment still gets it. */
bool attach_is_possible(pid_t pid) {
    struct attachment attachment;
    struct flock lock = {.l_type = F_WRLCK};
    bool is_possible = open_segment(&attachment, pid, &(struct error){""}) &&
                       !fcntl(attachment.fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK;
    if (attachment.fd >= 0)
        close(attachment.fd);
    return is_possible;
}

bool attach_join(const struct attachment *attachment, const struct session *session, struct error *error) {
    char inside[sizeof session->folder + 24];
    snprintf(inside, sizeof inside, "%s/%d.0", session->folder, attachment->pid);
    return !link(attachment->path, inside) ||
           fail(error, "cannot attach to process %d: %s: %s", attachment->pid, attachment->path, strerror(errno));
}

void attach_announce(const struct attachment *attachment, bool recording) {
    struct jd_header header = {0};
    (void)!pread(attachment->fd, &header, sizeof header, 0);
    header.control.attachments += recording;
    header.control.recorder_pid = recording ? (uint32_t)getpid() : 0;
    (void)!pwrite(attachment->fd, &header.control, offsetof(struct jd_control, answered),
                  offsetof(struct jd_header, control));
}
