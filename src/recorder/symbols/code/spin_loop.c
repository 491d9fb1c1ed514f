/* A processor has an instruction for spin loops, which is so slow that nearly all samples of such a loop fall on it or
 * just after it. A loop without that instruction is a spin if it only loads and compares, always at the same addresses:
 * a loop that walks a list also only loads and compares, and is work. */
#include "recorder/symbols/code/spin_loop.h"

#include <string.h>

#if MACHINE == EM_X86_64

enum { LONGEST_INSTRUCTION_BYTES = 14, MOST_INSTRUCTIONS = 8, REX_B = 1, REX_X = 2, REX_R = 4 };

static const uint8_t PAUSE[] = {0xF3, 0x90};

/* What a way through the code has done. Each register is a bit. */
struct effects {
    unsigned instructions;
    uint32_t written, used_in_addresses;
    bool loads;
};

/* Takes a ModRM byte with its index byte and displacement, and returns their length. */
static int decode_operand(const uint8_t *code, unsigned rex, struct effects *effects) {
    unsigned mode = code[0] >> 6;
    unsigned base = code[0] & 7;
    int length = 1;
    if (mode == 3)
        return length;
    effects->loads = true;
    if (base == 4) {
        effects->used_in_addresses |= 1u << ((code[1] >> 3 & 7) | (rex & REX_X ? 8 : 0));
        base = code[length++] & 7;
    }
    if (mode == 0 && base == 5)
        return length + 4;
    effects->used_in_addresses |= 1u << (base | (rex & REX_B ? 8 : 0));
    return length + (mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

/* The length of a load, a comparison or a test; 0 for any other instruction. */
static int decode(const uint8_t *code, struct effects *effects) {
    int at = code[0] == 0x66;
    int word_bytes = at ? 2 : 4;
    unsigned rex = (code[at] & 0xF0) == 0x40 ? code[at++] : 0;
    unsigned opcode = code[at++];
    if (opcode == 0x0F)
        opcode = opcode << 8 | code[at++];
    unsigned field = code[at] >> 3 & 7; /* a register, or more of the opcode */
    switch (opcode) {
    case 0x8B: /* mov, movsxd, movzx and movsx to a register */
    case 0x63:
    case 0x0FB6:
    case 0x0FB7:
    case 0x0FBE:
    case 0x0FBF:
        effects->written |= 1u << (field | (rex & REX_R ? 8 : 0));
        return code[at] >> 6 == 3 ? 0 : at + decode_operand(code + at, rex, effects);
    case 0x38 ... 0x3B: /* cmp and test */
    case 0x84 ... 0x85:
        return at + decode_operand(code + at, rex, effects);
    case 0x80 ... 0x81: /* cmp with a constant */
    case 0x83:
        return field != 7 ? 0 : at + decode_operand(code + at, rex, effects) + (opcode == 0x81 ? word_bytes : 1);
    case 0xF6 ... 0xF7: /* test with a constant */
        return field != 0 ? 0 : at + decode_operand(code + at, rex, effects) + (opcode == 0xF7 ? word_bytes : 1);
    case 0x3C: /* cmp and test of al with a constant */
    case 0xA8:
        return at + 1;
    default:
        return opcode == 0x90 && !rex ? at : 0; /* nop */
    }
}

/* Whether some way from `at` leads back to the place in question, through nothing but loads, comparisons, pauses
 * and jumps. */
static bool leads_back(const uint8_t *code, int at, struct effects effects) {
    if (at == SPIN_REACH_BYTES && effects.instructions)
        return effects.loads && !(effects.written & effects.used_in_addresses);
    if (at < 0 || at > 2 * SPIN_REACH_BYTES - LONGEST_INSTRUCTION_BYTES || effects.instructions++ == MOST_INSTRUCTIONS)
        return false;
    bool is_conditional_jump = (code[at] & 0xF0) == 0x70;
    if (is_conditional_jump || code[at] == 0xEB)
        return leads_back(code, at + 2 + (int8_t)code[at + 1], effects) ||
               (is_conditional_jump && leads_back(code, at + 2, effects));
    int length = memcmp(code + at, PAUSE, sizeof PAUSE) ? decode(code + at, &effects) : (int)sizeof PAUSE;
    return length && leads_back(code, at + length, effects);
}

bool is_spin_loop(const uint8_t code[2 * SPIN_REACH_BYTES]) {
    const uint8_t *place = code + SPIN_REACH_BYTES;
    return !memcmp(place, PAUSE, sizeof PAUSE) || !memcmp(place - sizeof PAUSE, PAUSE, sizeof PAUSE) ||
           leads_back(code, SPIN_REACH_BYTES, (struct effects){0});
}

#else

/* On aarch64, only the loops with such an instruction are known. It may be fast, so its neighbours count too. */
bool is_spin_loop(const uint8_t code[2 * SPIN_REACH_BYTES]) {
    const uint32_t yield = 0xD503203F, wfe = 0xD503205F, isb = 0xD5033FDF;
    uint32_t nearby[5];
    memcpy(nearby, code + SPIN_REACH_BYTES - 2 * sizeof *nearby, sizeof nearby);
    for (size_t index = 0; index < sizeof nearby / sizeof *nearby; index++)
        if (nearby[index] == yield || nearby[index] == wfe || nearby[index] == isb)
            return true;
    return false;
}

#endif
