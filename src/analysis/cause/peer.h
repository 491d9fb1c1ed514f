/* Adds to a cause what the process was doing that the thread waited for, where that one is recorded too. */
#pragma once

#include "analysis/cause/cause.h"

/* `other` is the sorted timeline of any other process. Changes nothing if that is not the one. */
void find_peer(struct cause *cause, const struct timeline *other);
