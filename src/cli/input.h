/* Reads the file that a command was given into an analysis. */
#pragma once

#include "analysis/analysis.h"

/* Says what is wrong and returns null if it cannot be read. */
struct analysis *analyse_file(const char *path, struct analysis_options options);
