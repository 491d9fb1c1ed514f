#include "recorder/symbols/code/machine.h"

#include <string.h>

#if MACHINE == EM_X86_64

static int32_t read_int32(const uint8_t *code) {
    int32_t value;
    memcpy(&value, code, sizeof value);
    return value;
}

/* The length of "call r/m64" (FF /2) without its prefixes, or 0 for any other instruction. */
static size_t indirect_call_length(const uint8_t *code, size_t size) {
    unsigned mode = code[1] >> 6;
    unsigned base = code[1] & 7;
    if (code[0] != 0xFF || ((code[1] >> 3) & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    size_t length = 2;
    if (base == 4) { /* a scale-index-base byte follows */
        if (size < 3)
            return 0;
        base = code[2] & 7;
        length++;
    }
    if (mode == 1)
        return length + 1;
    return mode == 2 || base == 5 ? length + 4 : length;
}

enum call_kind machine_call_before(const uint8_t code[CODE_BYTES], int64_t *distance) {
    const uint8_t *end = code + CODE_BYTES;
    /* The bytes can read as both kinds, and an indirect call is the weaker claim. */
    for (size_t length = 2; length < CODE_BYTES; length++)
        if (indirect_call_length(end - length, length) == length)
            return CALL_INDIRECT;
    if (end[-5] != 0xE8)
        return CALL_NONE;
    *distance = read_int32(end - 4);
    return CALL_DIRECT;
}

bool machine_is_stub(const uint8_t code[CODE_BYTES]) {
    static const uint8_t endbr64[] = {0xF3, 0x0F, 0x1E, 0xFA};
    if (memcmp(code, endbr64, sizeof endbr64) == 0)
        code += sizeof endbr64;
    if (code[0] == 0xF2) /* bnd */
        code++;
    return code[0] == 0xFF && code[1] == 0x25; /* jmp *offset(%rip) */
}

bool machine_is_signal_return(const uint8_t code[CODE_BYTES]) {
    (void)code; /* the C library describes its trampoline in full */
    return false;
}

/* Registers are pushed, and then one "sub $size, %rsp" makes room for the rest. */
uint64_t machine_guess_frame_size(const uint8_t *code, size_t size, uint64_t saved_bytes) {
    for (size_t at = 0; at + 4 <= size; at++) {
        if (code[at] != 0x48)
            continue;
        if (code[at + 1] == 0x83 && code[at + 2] == 0xEC && code[at + 3] < 0x80)
            return saved_bytes + code[at + 3];
        if (code[at + 1] == 0x83 && code[at + 2] == 0xC4 && code[at + 3] == 0x80) /* add $-128 is shorter */
            return saved_bytes + 128;
        if (code[at + 1] == 0x81 && code[at + 2] == 0xEC && at + 7 <= size)
            return saved_bytes + (uint32_t)read_int32(code + at + 3);
    }
    /* Clang pushes a scratch register where that is all it takes to align the stack. */
    return (saved_bytes + 15) & ~UINT64_C(15);
}

#endif
