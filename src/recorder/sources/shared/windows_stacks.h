/* The stacks of a thread that is blocked under Wine; see wire/windows.h. */
#pragma once

#include "recorder/sources/shared/process.h"
#include "wire/windows.h"

/* Copies the list of parts to `to`, which is aligned to 8 and has JD_WINDOWS_STACK_BYTES. Returns its size, or 0 if the
 * thread runs no Windows code. */
size_t windows_stack_from_outside(struct live_process *process, uint32_t slot, uint64_t pc, uint64_t sp, void *to);
