/* A forwarder is a trampoline in assembly. It saves the argument registers and calls a handler in C:
 *
 *     uintptr_t handler(uintptr_t forwarder_number, const uintptr_t *arguments);
 *
 * It then jumps to the address that the handler returned, with every argument and the return address as they were. So
 * the target may have any signature, and sees its true caller. */
#pragma once

#define JD_FORWARDERS 48
#define JD_FORWARDER_BYTES 16

/* On x86-64, the size of the registers that a forwarder saves. */
#define JD_FORWARD_SAVED_BYTES 200

#ifndef __ASSEMBLER__
#include <stdint.h>

/* For a handler: an integer or pointer argument, counted from 0. */
static inline uintptr_t jd_forwarded_argument(const uintptr_t *arguments, int index) {
#ifdef __x86_64__
    /* The other saved registers and the return address lie between the sixth argument and the seventh. */
    enum { IN_REGISTERS = 6, FIRST_ON_STACK = JD_FORWARD_SAVED_BYTES / 8 + 1 };
    index += index < IN_REGISTERS ? 0 : FIRST_ON_STACK - IN_REGISTERS;
#endif
    return arguments[index];
}
#endif
