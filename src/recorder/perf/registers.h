/* Which registers a sample holds, and their DWARF numbers in perf's order. */
#pragma once

#include <stdint.h>

enum { NUMBER_OF_PC = 0xFF };

#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xFF01FF)
enum { SAMPLED_STACK_POINTER = 7 };
static const uint8_t DWARF_NUMBERS[] = {0, 3, 2, 1, 4, 5, 6, 7, NUMBER_OF_PC, 8, 9, 10, 11, 12, 13, 14, 15};
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS UINT64_C(0x1FFFFFFFF)
enum { SAMPLED_STACK_POINTER = 31 };
static const uint8_t DWARF_NUMBERS[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,          16,
                                        17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, NUMBER_OF_PC};
#elif defined(__arm__)
/* A 64-bit kernel gives a 32-bit program's registers in the same places. */
#define SAMPLED_REGISTERS UINT64_C(0xFFFF)
enum { SAMPLED_STACK_POINTER = 13 };
static const uint8_t DWARF_NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, NUMBER_OF_PC};
#else
#error "perf's registers are listed for x86-64, aarch64 and 32-bit ARM"
#endif
