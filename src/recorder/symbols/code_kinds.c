#include "recorder/symbols/code_kinds.h"

#include "recorder/symbols/elf/elf_code.h"
#include "recorder/symbols/jit/perf_map.h"

const struct code_kind *const CODE_KINDS[] = {&ELF_CODE, &JIT_CODE, NULL};
