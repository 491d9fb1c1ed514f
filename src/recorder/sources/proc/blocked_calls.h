/* What a blocked thread waits for, from its system call and the kernel function that it sleeps in. */
#pragma once

#include "recorder/launch/proc.h"
#include "wire/waits.h"

/* The kind of wait, with the file that it is on as `text`, or "". A page fault that waits for its page has no kind. */
enum jd_wait describe_blocked_call(uint32_t pid, uint32_t tid, const struct thread_state *state, char *text,
                                   size_t capacity);

/* By the call's number alone. */
enum jd_wait wait_of_call(const struct thread_state *state);

/* The wait that only the kernel `function` in which the thread sleeps can tell, or JD_WAIT_NONE. */
enum jd_wait wait_in_kernel(const char *function, const struct thread_state *state);
