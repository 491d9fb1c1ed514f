#include "recorder/symbols/code/machine.h"

#if MACHINE == EM_AARCH64

enum { INSTRUCTION_BYTES = 4 };

static uint32_t instruction_at(const uint8_t *code) {
    return code[0] | (uint32_t)code[1] << 8 | (uint32_t)code[2] << 16 | (uint32_t)code[3] << 24;
}

static int64_t signed_field(uint32_t instruction, unsigned first_bit, unsigned bits) {
    int64_t value = (instruction >> first_bit) & ((1u << bits) - 1);
    return value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

enum call_kind machine_call_before(const uint8_t code[CODE_BYTES], int64_t *distance) {
    uint32_t instruction = instruction_at(code + CODE_BYTES - INSTRUCTION_BYTES);
    if ((instruction & 0xFC000000) == 0x94000000) { /* bl */
        *distance = (signed_field(instruction, 0, 26) - 1) * INSTRUCTION_BYTES;
        return CALL_DIRECT;
    }
    bool plain = (instruction & 0xFFFFFC1F) == 0xD63F0000;         /* blr */
    bool authenticated = (instruction & 0xFEFFF800) == 0xD63F0800; /* blraa and its kin */
    return plain || authenticated ? CALL_INDIRECT : CALL_NONE;
}

bool machine_is_stub(const uint8_t code[CODE_BYTES]) {
    if (instruction_at(code) == 0xD503245F) /* bti c */
        code += INSTRUCTION_BYTES;
    return (instruction_at(code) & 0x9F00001F) == 0x90000010; /* adrp x16 */
}

bool machine_is_signal_return(const uint8_t code[CODE_BYTES]) {
    /* mov x8, #__NR_rt_sigreturn; svc #0 */
    return instruction_at(code) == 0xD2801168 && instruction_at(code + INSTRUCTION_BYTES) == 0xD4000001;
}

uint64_t machine_guess_frame_size(const uint8_t *code, size_t size, uint64_t saved_bytes) {
    uint64_t total = 0;
    for (size_t at = 0; at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES) {
        uint32_t instruction = instruction_at(code + at);
        uint32_t pair = instruction & 0xFFE003E0;
        if ((instruction & 0xFF8003FF) == 0xD10003FF) /* sub sp, sp, #size, perhaps shifted */
            total += (uint64_t)((instruction >> 10) & 0xFFF) << (instruction & (1u << 22) ? 12 : 0);
        else if (pair == 0xA9A003E0 || pair == 0x6DA003E0) /* stp a, b, [sp, #-size]! */
            total += (uint64_t)(-signed_field(instruction, 15, 7) * WORD_BYTES);
        else if ((instruction & 0xFBF00FE0) == 0xF8100FE0) /* str a, [sp, #-size]! */
            total += (uint64_t)-signed_field(instruction, 12, 9);
        else if (instruction == 0xD65F03C0 && total) /* ret */
            break;
    }
    return total > saved_bytes ? total : saved_bytes;
}

#endif
