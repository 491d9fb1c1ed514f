/* JIT code, as a kind of code. Its names come from the perf-PID.map file that its compiler writes: lines of
 * "START SIZE name", in hex. Of two lines for one address, the later counts. */
#pragma once

#include "recorder/symbols/code/code_kind.h"

extern const struct code_kind JIT_CODE;
