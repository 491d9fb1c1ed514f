/* Measures what the recorder itself has used. */
#pragma once

#include "model/entry.h"

/* Fills in the recorder's CPU time and peak memory. */
void measure_own_cost(struct cost *cost);
