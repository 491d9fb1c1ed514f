/* Which registers a sample holds, and their DWARF numbers in perf's order. */
#pragma once

#include <stdint.h>

enum { NUMBER_OF_PC = 0xFF };

#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xFF01FF)
enum { SAMPLED_STACK_POINTER = 7 };
static const uint8_t DWARF_NUMBERS[] = {0, 3, 2, 1, 4, 5, 6, 7, NUMBER_OF_PC, 8, 9, 10, 11, 12, 13, 14, 15};
#else
#error "perf's registers are listed for x86-64"
#endif
