/* Finding programs, and telling which of them the agent cannot get into. */
#pragma once

#include "model/entry.h"

/* Looks `name` up as a shell would. Returns 0, or the errno that starting it would give. */
int find_program(const char *name, char *path, size_t capacity);

/* Reads the program's file. Returns the note that says why the program will run unrecorded, or else NOTE_KINDS. */
enum note_kind find_obstacle_to_agent(const char *path);
