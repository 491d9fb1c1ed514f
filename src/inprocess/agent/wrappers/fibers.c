/* Learns the bounds of fibers' stacks. */
#include <ucontext.h>

#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/writer/stack_bounds.h"

/* The handler of the forwarder in makecontext.S. Returns the real makecontext. */
void *jd_before_makecontext(uintptr_t forwarder, const uintptr_t *arguments);
void *jd_before_makecontext(uintptr_t forwarder, const uintptr_t *arguments) {
    (void)forwarder;
    const stack_t *stack = &((const ucontext_t *)arguments[0])->uc_stack;
    jd_note_fiber_stack((uintptr_t)stack->ss_sp, stack->ss_size);
    return (void *)NEXT(makecontext);
}
