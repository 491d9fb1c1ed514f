/* Files that take the place of an old one in one step, so that a reader finds the old or the new, whole. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

/* Makes a file under a fresh name in the folder of `path`. On failure returns null, with errno set and no `fresh`. */
FILE *open_replacement(const char *path, mode_t mode, char **fresh);

/* Leaves standard output open. Returns 0, or an errno if anything could not be written. */
int flush_and_close(FILE *out);

/* Closes it and renames it to `path`, or else removes it. Returns 0 or an errno. */
int finish_replacement(FILE *out, const char *fresh, const char *path);

/* The rest is for a small file that others read while it is replaced again and again. `role` names it in messages:
 * "the stats file". */

/* Fails for a device, a pipe, a folder or a recording, which must keep its place. */
bool can_replace_file(const char *path, const char *role, struct error *error);

/* Anyone may read it. */
bool replace_file(const char *path, const char *role, const char *text, struct error *error);
