/* A profile as folded stacks, for flame graphs: lines of "thread;outer;inner NANOSECONDS". */
#pragma once

#include <stdio.h>

#include "analysis/profile/profile.h"

void write_folded(FILE *out, const struct profile *profile, const struct profile_filter *filter);
