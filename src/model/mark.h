/* A mark: the moment at which the user, or the program, said "I just saw one". */
#pragma once

#include "base/units.h"

/* What the user saw lies within this time before the mark. */
#define MARK_WINDOW_NS (3 * SECOND)

struct mark_entry {
    const char *note; /* may be null */
};
