/* ELF executables and libraries, as a kind of code. */
#pragma once

#include "recorder/symbols/code/code_kind.h"

extern const struct code_kind ELF_CODE;
