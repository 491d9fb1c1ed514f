/* The folder in shared memory where the programs of one run make their segments. See wire/session.h. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "wire/session.h"

struct session {
    char outer[32];
    char folder[96]; /* inside `outer`, under a name that only the recorded programs are told */
    int lock_fd;
    struct jd_settings settings;
};

/* Also removes what killed recorders of this user left behind. */
bool session_open(struct session *session, struct error *error);

/* Programs can join once the settings are filled in and written. */
bool session_publish(struct session *session, struct error *error);

/* No further process will join. */
void session_withdraw(const struct session *session);

void session_close(struct session *session);
