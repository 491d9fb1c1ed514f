/* A PDB, as the debug file of a Windows executable or library. It has names alone, and needs llvm-symbolizer for them.
 */
#pragma once

#include "recorder/symbols/code/code_kind.h"

extern const struct code_kind PDB_CODE;
