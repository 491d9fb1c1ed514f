/* The process's own wall time, CPU time and peak memory. */
#pragma once

#include "wire/footprint.h"

/* Safe in a signal handler. */
struct jd_footprint jd_own_footprint(void);
