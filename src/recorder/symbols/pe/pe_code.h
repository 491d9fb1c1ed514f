/* Windows executables and libraries, which Wine runs. */
#pragma once

#include "recorder/symbols/code/code_kind.h"

extern const struct code_kind PE_CODE;
