/* Whether the agent can follow into a program that is about to be started, and telling the recorder so. All may run in
 * a child of vfork. */
#pragma once

#include <stdbool.h>

#include "wire/records.h"

struct jd_program {
    const char *path; /* null if it is not known */
    bool is_searched; /* in PATH, unless it has a slash */
    char *const *arguments;
};

enum jd_exec jd_examine_exec(const struct jd_program *program);

/* Whether the variables that load the agent belong in the environment of such a program. */
bool jd_exec_keeps_agent(enum jd_exec outcome);

/* `in_current_folder` says that the path is relative to that folder. */
void jd_record_exec(const char *path, bool in_current_folder, enum jd_exec outcome);
