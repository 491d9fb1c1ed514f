/* Finds the recorders that are running, and their files, among the processes that this user may look into. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

struct running_recorder {
    pid_t pid;
    char path[PATH_MAX];
};

typedef ARRAY(struct running_recorder) recorder_array;

/* The caller frees the array. */
recorder_array find_recorders(void);

/* Whether the recorder reads the shared memory of process `pid`. */
bool recorder_records(const struct running_recorder *recorder, pid_t pid);
