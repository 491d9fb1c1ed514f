/* Bringing a program that is already running into a session. */
#pragma once

#include <sys/types.h>

#include "recorder/launch/session.h"
#include "wire/segment.h"

struct attachment {
    pid_t pid;
    int fd; /* of its segment */
    enum jd_clock clock;
    char path[96];
    char program[JD_THREAD_NAME_BYTES + 1];
};

/* Finds the segment of a program that links libjudder, and claims it against other recorders. */
bool attach_open(struct attachment *attachment, pid_t pid, struct error *error);

/* Whether attach_open would succeed now. */
bool attach_is_possible(pid_t pid);

/* Links the segment into the session's folder, where the collector finds it like any other. */
bool attach_join(const struct attachment *attachment, const struct session *session, struct error *error);

/* Tells the program that this process is its recorder, or that it has none. */
void attach_announce(const struct attachment *attachment, bool recording);
