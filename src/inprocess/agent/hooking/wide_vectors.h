/* A forwarder saves the low 128 bits of each vector argument. A function of unknown signature may take wider ones, and
 * libc's string functions clear the rest of those registers. */
#pragma once

/* Runs `action`, and leaves the upper parts of the AVX and AVX-512 argument registers as they were. */
void jd_run_keeping_wide_vectors(void (*action)(void));
