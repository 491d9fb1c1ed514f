/* Finding programs, and telling which of them the agent cannot get into. */
#pragma once

#include "recorder/sources/process.h"

/* Looks `name` up as a shell would. Returns 0, or the errno that starting it would give. */
int find_program(const char *name, char *path, size_t capacity);

/* Adds a note to the batch if the program will run unrecorded. */
void examine_program(struct workbench *bench, const char *name);
