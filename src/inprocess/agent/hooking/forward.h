/* A forwarder is a trampoline in assembly. It saves the argument registers and calls a handler in C:
 *
 *     uintptr_t handler(uintptr_t forwarder_number, const uintptr_t *arguments);
 *
 * It then jumps to the address that the handler returned, with every argument and the return address as they were. So
 * the target may have any signature, and sees its true caller. */
#pragma once

#define JD_FORWARDERS 48
#define JD_FORWARDER_BYTES 16

/* The arguments lie in one row, but on x86-64 the other saved registers and the return address follow the sixth. */
#ifdef __x86_64__
#define JD_FORWARD_SAVED_BYTES 200
#define JD_FORWARD_SEVENTH_WORD (JD_FORWARD_SAVED_BYTES / 8 + 1)
#else
#define JD_FORWARD_SEVENTH_WORD 6
#endif
