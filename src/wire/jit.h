/* What a process says about its JIT code. */
#pragma once

#include "wire/records.h"

enum { JD_JIT_TEXT_MAX = 255, JD_JIT_PROLOGUE_BYTES = 32 };

enum jd_jit_change { JD_JIT_ADDED, JD_JIT_MOVED, JD_JIT_REMOVED };

/* The head's word is an enum jd_jit_change. */
struct jd_record_jit_code {
    struct jd_record head;
    uint64_t start;
    uint64_t size;      /* of added code */
    uint64_t old_start; /* of moved code */
    uint32_t line;
    int16_t function_slot; /* of an interpreter, as in jd_jit_interpreter_added; else 0 */
    uint16_t is_frameless;
    char text[]; /* the name and then the file, each with a NUL */
};

/* Whether a function leaves its return address where the call put it, as small leaves and stubs do. This does not
 * decode instructions: any byte that could begin to make a frame counts against it. Reads the prologue alone. */
static inline bool jd_code_is_frameless(const uint8_t *code, size_t size) {
    size = size < JD_JIT_PROLOGUE_BYTES ? size : JD_JIT_PROLOGUE_BYTES;
#if defined(__x86_64__)
    for (size_t at = 0; at < size; at++) {
        bool pushes = code[at] == 0x55 || (at < 2 && (code[at] & 0xF8) == 0x50);
        bool subtracts_from_sp = at && code[at] == 0xEC && (code[at - 1] == 0x83 || code[at - 1] == 0x81);
        if (pushes || subtracts_from_sp)
            return false;
    }
    return size;
#elif defined(__aarch64__)
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t base_register = (code[at] >> 5 | (uint32_t)code[at + 1] << 3) & 31;
        if (base_register == 31) /* the stack pointer */
            return false;
    }
    return size;
#else
    return (void)code, (void)size, false;
#endif
}
