/* Walks the stack of Guile's VM, from the innermost frame outwards. */
#pragma once

#include "runtimes/guile/layout.h"

struct jd_guile_walk {
    struct jd_memory *memory;
    const struct jd_guile_layout *layout;
    uint64_t ip;          /* in the operation that the present frame is at */
    uint64_t fp;          /* of the present frame */
    uint64_t top;         /* of the stack */
    uint64_t jump_buffer; /* of the scm_call_n that runs the present frame, or 0 */
    uint32_t steps;
};

/* Starts at the instruction pointer that the thread last stored, which is right while it calls out of the VM. Returns
 * false if the thread runs no Scheme. `thread` may be 0. */
bool jd_guile_walk_start(struct jd_guile_walk *walk, struct jd_memory *memory, const struct jd_guile_layout *layout,
                         uint64_t thread);

/* Moves to the caller. Returns false at the end of the stack, and at a frame that makes no sense. */
bool jd_guile_walk_step(struct jd_guile_walk *walk);

/* After the last step: whether the walk got to the end of the stack. */
bool jd_guile_walk_is_whole(const struct jd_guile_walk *walk);

/* The stack pointer of the scm_call_n that runs the present frame, or 0 if it is not known. */
uint64_t jd_guile_walk_entry(const struct jd_guile_walk *walk);

/* As in struct jd_runtime_frame. */
uint64_t jd_guile_walk_anchor(const struct jd_guile_walk *walk);
