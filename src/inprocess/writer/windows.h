/* Threads that run Windows code under Wine; see wire/windows.h. */
#pragma once

#include <signal.h>

#include "inprocess/writer/ring.h"
#include "wire/windows.h"

/* Call this as a thread is about to enter Windows code for the first time. Returns false if the thread's Windows
 * code cannot be sampled by a signal. */
bool jd_windows_adopt_thread(struct jd_thread *self);

/* Records the stacks of an adopted thread, from the registers in `start`, which need have no size. Returns false, and
 * records nothing, if the stack pointer is on none of Wine's stacks. */
bool jd_windows_copy_stack(struct jd_thread *self, const struct jd_stack_part *start, enum jd_wait kind,
                           uint64_t cpu_ns, uint64_t ticks);

/* Runs a signal's handler with the C library's thread-local storage in place, which 32-bit Windows code replaces with
 * its own. Does not run it if that cannot be done. The caller may use no such storage, as a stack protector does. */
void jd_windows_run_handler(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *information,
                            void *context);
