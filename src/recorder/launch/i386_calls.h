/* A 32-bit x86 program numbers its system calls differently from the recorder that watches it. */
#pragma once

#include "recorder/launch/proc.h"

/* Turns the call into the recorder's own of the same meaning, or into one that the recorder has no name for. */
void i386_translate_call(uint32_t pid, struct thread_state *state);
