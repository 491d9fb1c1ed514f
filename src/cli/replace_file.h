/* A small file that others read while it is replaced again and again. `role` names it in messages: "the stats file". */
#pragma once

#include "base/error.h"

/* Fails for a device, a pipe or a folder, which must keep its place. */
bool can_replace_file(const char *path, const char *role, struct error *error);

/* A reader finds the old text or the new, whole. Anyone may read it. */
bool replace_file(const char *path, const char *role, const char *text, struct error *error);
