/* Copies registers and stack for the recorder to unwind. Nothing is unwound in the program. */
#pragma once

#include <ucontext.h>

#include "inprocess/writer/ring.h"

/* Where the thread stands now, at the end of a wait. */
void jd_copy_own_stack(struct jd_thread *self, enum jd_wait kind, uint64_t ticks);

/* Where the thread stands now, as a sample of `cpu_ns`. */
void jd_sample_own_stack(struct jd_thread *self, uint64_t cpu_ns, uint64_t ticks);

/* Where the thread stands now, as it submits work to the GPU. */
void jd_copy_submitting_stack(struct jd_thread *self, uint32_t submission, uint64_t ticks);

/* Where a signal interrupted it. */
void jd_copy_interrupted_stack(struct jd_thread *self, const ucontext_t *context, uint64_t cpu_ns, uint64_t ticks);

/* A program may carve the stacks of coroutines out of its own, with guard pages between them. */
void jd_note_unreadable(uintptr_t start, size_t size);
