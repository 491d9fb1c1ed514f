/* Forwarders, in assembly: each calls jd_forward, then jumps where that says with every argument and the return
 * address as they were. So the target may have any signature, and sees its true caller. */
#pragma once

#define JD_FORWARDERS 24
#define JD_FORWARDER_BYTES 16
#define JD_FORWARD_DLSYM JD_FORWARDERS /* the number of the exported dlsym, which is one too */

/* The arguments lie in one row, but on x86-64 the other saved registers and the return address follow the sixth. */
#ifdef __x86_64__
#define JD_FORWARD_SAVED_BYTES 200
#define JD_FORWARD_SEVENTH_WORD (JD_FORWARD_SAVED_BYTES / 8 + 1)
#else
#define JD_FORWARD_SEVENTH_WORD 6
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

extern const char jd_forwarders[] __attribute__((visibility("hidden")));

uintptr_t jd_forward(uintptr_t number, const uintptr_t *arguments);
#endif
