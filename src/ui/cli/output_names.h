/* Where recordings go when the user names no file, and finding the newest again. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* Creates PROGRAM-DATE-TIME.judder in the current folder or, if that cannot be written, in the user's state folder.
 * Never overwrites. Returns the descriptor, or -1. */
int create_recording(const char *program, char path[PATH_MAX], struct error *error);

bool is_recording_name(const char *path);

/* With no file, looks in both those places. Says so, and returns null, if there is none. */
const char *given_or_newest(const char *file);
