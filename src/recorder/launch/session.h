/* The folder in shared memory where the programs of one run make their segments. See wire/session.h. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "wire/session.h"

enum { PLAIN_FOLDER, SANDBOX_FOLDER, SESSION_FOLDERS };

struct session {
    char outer[32];
    char folder[96];          /* inside `outer`, under a name that only the recorded programs are told */
    char sandbox_folder[104]; /* "" if sandboxes get no access */
    int lock_fd, sandbox_lock_fd;
    int filtered_fd; /* the named pipe */
    struct jd_bell *bell;
    struct jd_settings settings;
};

/* Also removes what killed recorders of this user left behind. */
bool session_open(struct session *session, struct error *error);

/* Makes the folder that sandboxes are given. If that fails, they are given nothing. */
void session_admit_sandboxes(struct session *session);

/* Programs can join once the settings are filled in and written. */
bool session_publish(struct session *session, struct error *error);

/* Whether a process has said that a seccomp filter keeps it from being recorded. */
bool session_has_filtered_process(const struct session *session);

/* No further process will join. */
void session_withdraw(const struct session *session);

void session_close(struct session *session);
