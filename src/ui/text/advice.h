/* What to try about a cause. */
#pragma once

#include "analysis/cause/cause.h"

/* What evidence an unknown cause lacked and how to get it; null for any other. */
const char *missing_advice(enum missing missing);

/* One line, or null if there is none for this cause. */
const char *cause_advice(const struct cause *cause);
