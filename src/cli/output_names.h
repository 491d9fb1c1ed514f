/* Where recordings go when the user names no file, and finding the newest again. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* Creates PROGRAM-DATE-TIME.judder in the current folder or, if that cannot be written, in the user's state folder.
 * Never overwrites. Returns the descriptor, or -1. */
int create_recording(const char *program, char path[PATH_MAX], struct error *error);

/* Looks in both those places. */
bool find_newest_recording(char path[PATH_MAX], struct error *error);
