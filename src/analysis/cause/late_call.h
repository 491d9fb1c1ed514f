/* A client of a sound server's graph can start late because the server called it late, through no fault of its own. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/cause/walked_frame.h"

/* Turns a late wake-up into a late call, if the thread was seen still blocked in its wait for the server. */
void blame_late_call(struct cause *cause, const struct walked_frame *frame);
