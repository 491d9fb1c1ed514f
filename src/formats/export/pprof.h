/* A profile in pprof's format: its profile.proto, packed with gzip. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

void write_pprof(FILE *out, const struct report *report, const struct profile_filter *filter);
