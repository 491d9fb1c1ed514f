/* Sorts a process's cycles into streams. A timer loop's first cycles wait here until the agent is sure of its grid. */
#pragma once

#include "recorder/sources/rings/reader.h"

void cycles_take(struct reader *reader, const struct ordered_record *ordered);
