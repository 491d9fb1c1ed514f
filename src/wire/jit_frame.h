/* Tells from the first instructions of JIT code, which comes with no unwinding tables, how to find its caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { JD_JIT_PROLOGUE_BYTES = 32, JD_JIT_MOST_FRAME_WORDS = 4096 };

enum jd_jit_frame {
    JD_FRAME_RECORD, /* the frame pointer leads to the caller; also the guess for code that is not understood */
    /* .NET's on-stack replacement: the code took over a running call, whose frame lies between its own frame record and
     * the caller. Its record has a copy of that frame's saved frame pointer. */
    JD_FRAME_CONTINUED,
    /* The frame pointer is still the caller's. Add the number of words that lie below the return address. */
    JD_FRAME_FIXED,
};

#if defined(__x86_64__)
/* Decodes the pushes and the subtraction from the stack pointer that the code begins with. Code that has none may still
 * make a frame after some test, so there any byte that could do so counts. */
static inline uint16_t jd_jit_frame_of(const uint8_t *whole_code, size_t size) {
    enum { PUSH = 0x50, PUSH_FRAME_POINTER = 0x55, HIGH_REGISTER = 0x41, LONGEST_INSTRUCTION_BYTES = 8 };
    uint8_t code[JD_JIT_PROLOGUE_BYTES + LONGEST_INSTRUCTION_BYTES] = {0};
    size = size < JD_JIT_PROLOGUE_BYTES ? size : JD_JIT_PROLOGUE_BYTES;
    memcpy(code, whole_code, size);
    if (!memcmp(code, "\x48\x8B\x45\x00\x50", 5)) /* mov rax, [rbp]; push rax */
        return JD_FRAME_CONTINUED;
    size_t at = 0;
    uint32_t words = 0;
    for (; (code[at + (code[at] == HIGH_REGISTER)] & 0xF8) == PUSH; at += code[at] == HIGH_REGISTER ? 2 : 1, words++)
        if (code[at] == PUSH_FRAME_POINTER)
            return JD_FRAME_RECORD;
    uint32_t bytes = 0;
    if (!memcmp(code + at, "\x48\x83\xEC", 3))
        bytes = code[at + 3];
    else if (!memcmp(code + at, "\x48\x81\xEC", 3))
        memcpy(&bytes, code + at + 3, sizeof bytes);
    words += bytes / 8;
    if (!size || words > JD_JIT_MOST_FRAME_WORDS)
        return JD_FRAME_RECORD;
    for (; at < size; at++) {
        bool subtracts = (code[at] == 0x83 || code[at] == 0x81) && code[at + 1] == 0xEC;
        /* HotSpot and Mono may store the frame pointer, in place of pushing it. */
        bool stores_frame_pointer = code[at] == 0x89 && (code[at + 1] & 0x3F) == 0x2C;
        if (stores_frame_pointer || (!words && (subtracts || code[at] == PUSH_FRAME_POINTER)))
            return JD_FRAME_RECORD;
    }
    return (uint16_t)(JD_FRAME_FIXED + words);
}
#elif defined(__aarch64__)
/* Code that does not use the stack pointer early on is taken for a leaf with no frame. */
static inline uint16_t jd_jit_frame_of(const uint8_t *code, size_t size) {
    enum { STACK_POINTER = 31 };
    for (size_t at = 0; at + 4 <= size && at < JD_JIT_PROLOGUE_BYTES; at += 4)
        if (((code[at] >> 5 | code[at + 1] << 3) & 31) == STACK_POINTER)
            return JD_FRAME_RECORD;
    return size ? JD_FRAME_FIXED : JD_FRAME_RECORD;
}
#else
static inline uint16_t jd_jit_frame_of(const uint8_t *code, size_t size) {
    (void)code, (void)size;
    return JD_FRAME_RECORD;
}
#endif
