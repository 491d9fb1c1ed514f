/* A cycle that began late, with nothing to show why, has that as its cause. Its own record proves it. */
#pragma once

#include "analysis/cause/diagnosis.h"

/* Replaces the first cause if that only describes the wait for the cycle. */
void blame_late_wake(struct diagnosis *diagnosis, const struct walked_frame *frame);
