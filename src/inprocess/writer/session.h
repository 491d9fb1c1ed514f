/* Finding the process's recorder. wire/session.h describes a session. */
#pragma once

#include <stdbool.h>

#include "wire/session.h"

enum jd_session_status {
    JD_SESSION_NONE,
    JD_SESSION_JOINED,
    JD_SESSION_UNKNOWN_FILTER, /* the process inherited a seccomp filter, and any system call may kill it */
};

/* Looks for the session that the environment names, reads its settings into jd_process, and takes on the filters that
 * the process inherited. */
enum jd_session_status jd_session_join(void);

/* Changes to another folder of the same recorder. The process must have a single thread. */
void jd_session_move(const char *new_folder);

/* Null outside a session. */
const char *jd_session_folder(void);

/* Whether the session's recorder, or a recorder that attached, is alive. The process must have a segment. */
bool jd_has_recorder(void);

/* Saves the table of seccomp filters for the programs that this process starts, and names it in the environment. */
void jd_session_hand_down_filters(void);

/* What JUDDER_SESSION must be for a program that is started now. */
const char *jd_session_value(void);

/* Tells the recorder that a seccomp filter keeps this process from being recorded. */
void jd_session_report_filtered(void);
