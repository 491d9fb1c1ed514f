/* Starting a recorder for this process, by running `judder attach`. */
#pragma once

#include "inprocess/writer/core.h"

/* Returns what jd_start_recorder does. */
int jd_spawn_recorder(const struct jd_core *core, const char *const *flags);

/* Starts a recorder if JUDDER_RECORD asks for one. */
void jd_spawn_recorder_if_asked(const struct jd_core *core);
