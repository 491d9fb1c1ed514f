/* Puts a script's frames among the native ones, each just inside the native frame that runs it. This is a merge of two
 * sorted lists by stack address: a script frame's anchor is an address inside its interpreter's native frame.
 *
 *     native, by stack pointer     script, by anchor      result
 *     100  read                                           read
 *     200  interpreter             210  load              load
 *     300  qsort                                          qsort
 *     400  interpreter             410  update            update
 *     500  main                                           main
 */
#pragma once

#include "recorder/batch/batch.h"

/* With room for inlined functions, this is what a named stack can hold. */
enum { INTERLEAVED_MAX_FRAMES = 208 };

struct script_stack {
    uint32_t count;
    bool cut;
    bool owns_c_library; /* what the interpreter itself has called in it, such as malloc, is left out too */
    struct script_frame frames[JD_RUNTIME_MAX_FRAMES];      /* innermost first */
    const struct binary *interpreters[JD_MAX_INTERPRETERS]; /* whose frames are left out; any may be null */
};

/* `stack_pointers` has one for each native frame. `result` must have room for INTERLEAVED_MAX_FRAMES. */
void interleave(const struct raw_stack *native, const uint64_t *stack_pointers, const struct script_stack *script,
                struct raw_stack *result);

/* The script's function that a frame of such a stack is, or null if it is native. */
const struct location *script_location_at(const struct code_address *frame);
struct code_address script_frame_address(const struct location *location);
