/* Reaching the traces and tweaks of a running program, whether or not it is being recorded. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/switches.h"

/* Maps the table of a process of this user for as long as this one lives. Null on failure. */
struct jd_switches *steering_open(pid_t pid, struct error *error);
