/* All that the unwinder knows of the host's processor. Registers go by their DWARF numbers. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* SAVED_REGISTERS are those that a function preserves, and then the return address. */
#if defined(__x86_64__) && defined(__LP64__)
#define MACHINE EM_X86_64
#define SAVED_REGISTERS 3, 6, 12, 13, 14, 15, 16
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17, HAS_LINK_REGISTER = false };
#elif defined(__aarch64__) && defined(__LP64__)
#define MACHINE EM_AARCH64
#define SAVED_REGISTERS 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_RETURN = 30, REGISTER_COUNT = 32, HAS_LINK_REGISTER = true };
#else /* 32-bit ARM, whose stacks are all for unwind_32bit.c */
#define MACHINE EM_NONE
#define SAVED_REGISTERS 11, 14
enum { REGISTER_FP = 11, REGISTER_SP = 13, REGISTER_RETURN = 14, REGISTER_COUNT = 16, HAS_LINK_REGISTER = true };
#endif

enum {
    SAVED_COUNT = sizeof((uint8_t[]){SAVED_REGISTERS}),
    WORD_BYTES = 8,
    CODE_BYTES = 8,      /* enough to recognise a call, a stub or a signal trampoline */
    PROLOGUE_BYTES = 64, /* a function that has not made its frame by now is not understood */
    /* From the stack pointer at a trampoline that machine_is_signal_return knows, to each register and then the pc. */
    SIGNAL_REGISTERS_OFFSET = 312,
};

enum call_kind { CALL_NONE, CALL_INDIRECT, CALL_DIRECT };

/* Looks for a call at the end of `code`. For a direct one, gives the distance from that end to its target. */
enum call_kind machine_call_before(const uint8_t code[CODE_BYTES], int64_t *distance);

/* Whether `code` only jumps on to another binary, as in the PLT. */
bool machine_is_stub(const uint8_t code[CODE_BYTES]);

/* Whether `code` is a signal trampoline of a kind whose call-frame information is missing or incomplete. */
bool machine_is_signal_return(const uint8_t code[CODE_BYTES]);

/* Guesses from a function's first instructions how far its stack pointer lies below the canonical frame address.
 * `saved_bytes` is how far below that address the lowest saved register lies. */
uint64_t machine_guess_frame_size(const uint8_t *code, size_t size, uint64_t saved_bytes);

/* Removes a pointer authentication code. */
static inline uint64_t machine_plain_address(uint64_t address) {
#if MACHINE == EM_AARCH64
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which does nothing on a processor that signs nothing */
    return link;
#else
    return address;
#endif
}
