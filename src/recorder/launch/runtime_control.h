/* Reaching the traces and tweaks of a running program, whether or not it is being recorded. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "wire/switches.h"

/* The file in shared memory that the process writes to. */
bool runtime_control_find_segment(pid_t pid, char path[PATH_MAX], struct error *error);

/* Maps the table of a process of this user. Null on failure. */
struct jd_switches *runtime_control_open(pid_t pid, struct error *error);
void runtime_control_close(struct jd_switches *table);
