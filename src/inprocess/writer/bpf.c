/* The subset of classic BPF that the kernel accepts for seccomp. Jumps go only forward, so every run ends. */
#include "inprocess/writer/bpf.h"

struct machine {
    uint32_t accumulator, index;
    uint32_t memory[BPF_MEMWORDS];
};

typedef uint32_t __attribute__((may_alias)) any_word;

static bool calculate(uint32_t operation, uint32_t *value, uint32_t operand) {
    switch (operation) {
    case BPF_ADD:
        *value += operand;
        return true;
    case BPF_SUB:
        *value -= operand;
        return true;
    case BPF_MUL:
        *value *= operand;
        return true;
    case BPF_DIV: /* by zero, the filter's result is 0, which kills */
        *value /= operand ? operand : 1;
        return operand;
    case BPF_AND:
        *value &= operand;
        return true;
    case BPF_OR:
        *value |= operand;
        return true;
    case BPF_XOR:
        *value ^= operand;
        return true;
    case BPF_LSH: /* what a longer shift gives depends on the processor */
        *value <<= operand % 32;
        return operand < 32;
    case BPF_RSH:
        *value >>= operand % 32;
        return operand < 32;
    case BPF_NEG:
        *value = -*value;
        return true;
    default:
        return false;
    }
}

/* How many instructions to skip; more than any filter has for a jump that does not exist. */
static uint32_t jump_distance(const struct sock_filter *jump, uint32_t value, uint32_t operand) {
    switch (BPF_OP(jump->code)) {
    case BPF_JA:
        return jump->k;
    case BPF_JEQ:
        return value == operand ? jump->jt : jump->jf;
    case BPF_JGT:
        return value > operand ? jump->jt : jump->jf;
    case BPF_JGE:
        return value >= operand ? jump->jt : jump->jf;
    case BPF_JSET:
        return value & operand ? jump->jt : jump->jf;
    default:
        return UINT32_MAX;
    }
}

/* Loads, stores and copies between the registers. */
static bool move(struct machine *machine, const struct sock_filter *step, const struct seccomp_data *call,
                 uint32_t *words_read) {
    bool is_for_index = BPF_CLASS(step->code) == BPF_LDX || BPF_CLASS(step->code) == BPF_STX;
    uint32_t *target = is_for_index ? &machine->index : &machine->accumulator;
    switch (step->code) {
    case BPF_LD | BPF_W | BPF_ABS:
        if (step->k >= sizeof *call || step->k % 4)
            return false;
        *words_read |= 1u << step->k / 4;
        *target = ((const any_word *)call)[step->k / 4];
        return true;
    case BPF_LD | BPF_W | BPF_LEN:
    case BPF_LDX | BPF_W | BPF_LEN:
        *target = sizeof *call;
        return true;
    case BPF_LD | BPF_IMM:
    case BPF_LDX | BPF_IMM:
        *target = step->k;
        return true;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
        *target = machine->memory[step->k % BPF_MEMWORDS];
        return step->k < BPF_MEMWORDS;
    case BPF_ST:
    case BPF_STX:
        machine->memory[step->k % BPF_MEMWORDS] = *target;
        return step->k < BPF_MEMWORDS;
    case BPF_MISC | BPF_TAX:
        machine->index = machine->accumulator;
        return true;
    case BPF_MISC | BPF_TXA:
        machine->accumulator = machine->index;
        return true;
    default:
        return false;
    }
}

static bool lets_through(uint32_t result) {
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool jd_bpf_allows(const struct sock_filter *code, uint32_t length, const struct seccomp_data *call,
                   uint32_t *words_read) {
    struct machine machine = {0};
    for (uint64_t at = 0; at < length; at++) {
        const struct sock_filter *step = &code[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.index : step->k;
        uint32_t class = BPF_CLASS(step->code);
        if (class == BPF_RET)
            return lets_through(BPF_RVAL(step->code) == BPF_A ? machine.accumulator : step->k);
        if (class == BPF_JMP)
            at += jump_distance(step, machine.accumulator, operand);
        else if (class == BPF_ALU ? !calculate(BPF_OP(step->code), &machine.accumulator, operand)
                                  : !move(&machine, step, call, words_read))
            return false;
    }
    return false;
}
