#include "recorder/symbols/code_kinds.h"

#include "recorder/symbols/elf/elf_code.h"
#include "recorder/symbols/jit/perf_map.h"
#include "recorder/symbols/pdb/pdb_code.h"
#include "recorder/symbols/pe/pe_code.h"

const struct code_kind *const CODE_KINDS[] = {&ELF_CODE, &PE_CODE, &PDB_CODE, &JIT_CODE, NULL};
