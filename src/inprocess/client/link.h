/* Finds the one writer of this process. */
#pragma once

#include "inprocess/writer/core.h"

/* The agent's writer if it is loaded, else this library's. */
const struct jd_core *jd_core(void);
