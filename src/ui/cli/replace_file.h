/* Atomic replacement of a file: a reader finds the old file or the new file, never a part of either. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

/* Makes a file under a temporary name in the folder of `path`. On failure returns null, with errno set and no
 * `temporary`. */
FILE *open_replacement(const char *path, mode_t mode, char **temporary);

/* Leaves standard output open. Returns 0, or an errno if anything could not be written. */
int flush_and_close(FILE *out);

/* Closes the temporary file and renames it to `path`, or removes it on failure. Returns 0 or an errno. */
int finish_replacement(FILE *out, const char *temporary, const char *path);

/* The rest is for a small file that others read while it is replaced again and again. `role` names it in messages:
 * "the stats file". */

/* Fails for a device, a pipe, a folder or a recording, which must never be replaced. */
bool can_replace_file(const char *path, const char *role, struct error *error);

/* The new file is readable by all users. */
bool replace_file(const char *path, const char *role, const char *text, struct error *error);
