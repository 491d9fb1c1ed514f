/* The table of the kinds of code. */
#pragma once

#include "recorder/symbols/code/code_kind.h"

/* Ends in null. A file belongs to the first kind that identifies it. */
extern const struct code_kind *const CODE_KINDS[];
