/* Finding the process's recorder. wire/session.h describes a session. */
#pragma once

#include <stdbool.h>

enum { JD_FOLDER_BYTES = 128, JD_PATH_BYTES = JD_FOLDER_BYTES + 48 };

enum jd_session_status {
    JD_SESSION_NONE,
    JD_SESSION_JOINED,
    JD_SESSION_SANDBOXED, /* the process inherited a seccomp filter, so any further system call may kill it */
};

/* Looks for the session that the environment names, and reads its settings into jd_process. */
enum jd_session_status jd_session_join(void);

/* Null outside a session. */
const char *jd_session_folder(void);

/* Whether the session's recorder, or a recorder that attached, is alive. The process must have a segment. */
bool jd_has_recorder(void);
