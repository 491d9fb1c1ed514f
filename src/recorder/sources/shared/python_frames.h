/* Reads a CPython process from outside. */
#pragma once

#include "recorder/sources/shared/runtime_frames.h"

outside_walker python_walk_outside;

/* The pthread_t of the thread that holds the interpreter lock, or 0. */
uint64_t python_lock_holder(const struct live_process *process);
