/* Finds where a sampled thread is in its innermost procedure.
 *
 * Guile stores its instruction pointer only before it calls out of the VM, so in a sample the stored one may be from a
 * procedure that returned long ago. Guile also keeps no map from machine code to procedures. There are three cases:
 *
 * - The thread is in JIT code. That code has the addresses of its own bytecode as constants, where it stores a return
 *   address or the instruction pointer. Call these marks. Every procedure's code ends with slow paths that have marks,
 *   so the next mark after the program counter is in the same procedure, except within the last slow path.
 * - It is in C that JIT code called. The return address is then taken as the program counter.
 * - It is in the interpreter, which keeps the instruction pointer in a register. */
#include <string.h>

#include "runtimes/guile/images.h"
#include "runtimes/guile/inprocess/state.h"

#ifdef __x86_64__

enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, R13, R14, R15 }; /* DWARF's numbers */
enum { WORD = JD_GUILE_WORD, PAGE_BYTES = 4096 };

/* The trampoline that enters JIT code saves three registers, and JIT code keeps nothing more on the C stack. */
enum { TRAMPOLINE_FRAME_BYTES = 3 * WORD, TRAMPOLINES_BYTES = 0x90 };

/* From scm_call_n down to that frame there are the interpreter's frame and one more. */
enum { DEEPEST_JIT_FRAME_BYTES = 512, SMALL_FRAME_BYTES = 8 * WORD };

enum { STORE_BYTES = 4, MARK_BYTES = 14, NEAR_BYTES = 64, CALL_SEQUENCE_BYTES = 128, FARTHEST_BYTES = 64 << 10 };
enum { INT3 = 0xCC, CALL = 0xE8 };

struct mark {
    uint64_t ip; /* 0 for none */
    uint64_t address;
};

/* The constant of a mark whose store is at `store`, or 0. The store is `mov %reg, 8(%rbx)` for the thread's instruction
 * pointer, or `mov %reg, 8(%rcx)` for a frame's return address. It follows a load of 8 bytes, or of 4. */
static uint64_t constant_stored_at(const uint8_t *store) {
    uint8_t operands = store[2] & 0xC7;
    if (store[1] != 0x89 || store[3] != 8 || (store[0] & ~4) != 0x48 || (operands != 0x41 && operands != 0x43))
        return 0;
    uint8_t load = (uint8_t)(0xB8 | (store[2] >> 3 & 7));
    int size = store[-10] == (0x48 | (store[0] >> 2 & 1)) && store[-9] == load ? 8 : store[-5] == load ? 4 : 0;
    uint64_t constant = 0;
    for (int at = 1; at <= size; at++)
        constant = constant << 8 | store[-at];
    return constant;
}

/* A tail call stores its callee's first address, which is no mark. */
static bool is_within_procedure(struct jd_memory memory, uint64_t ip) {
    return ip && jd_memory_u32(&memory, ip) != JD_GUILE_INSTRUMENT_ENTRY &&
           jd_guile_locate(&memory, ip).code != JD_GUILE_NO_CODE;
}

/* These take the memory by value, since to run off the end of the code is no failure. */
static struct mark next_mark(struct jd_memory memory, uint64_t pc) {
    uint8_t code[MARK_BYTES + CALL_SEQUENCE_BYTES];
    for (uint64_t from = pc; from - pc < FARTHEST_BYTES;) {
        size_t size = CALL_SEQUENCE_BYTES - from % CALL_SEQUENCE_BYTES; /* so as to stay within a page */
        if (!jd_memory_copy(&memory, from - MARK_BYTES, code, MARK_BYTES + size))
            break;
        for (size_t end = 1; end <= size; end++) {
            uint64_t ip = constant_stored_at(code + MARK_BYTES + end - STORE_BYTES);
            if (is_within_procedure(memory, ip))
                return (struct mark){ip, from + end};
        }
        from += size;
    }
    return (struct mark){0};
}

/* Each procedure's code ends with a breakpoint, at which the search stops. */
static struct mark mark_just_before(struct jd_memory memory, uint64_t pc) {
    uint8_t code[MARK_BYTES + NEAR_BYTES];
    if (!jd_memory_copy(&memory, pc - sizeof code, code, sizeof code))
        return (struct mark){0};
    for (size_t end = sizeof code; end >= MARK_BYTES && code[end - 1] != INT3; end--) {
        uint64_t ip = constant_stored_at(code + end - STORE_BYTES);
        if (is_within_procedure(memory, ip))
            return (struct mark){ip, pc - (sizeof code - end)};
    }
    return (struct mark){0};
}

/* Guile's first block of JIT code starts with its trampolines, of which the first begins with `sub $24, %rsp`. */
static bool is_in_trampoline(struct jd_memory memory, uint64_t pc) {
    return pc % PAGE_BYTES < TRAMPOLINES_BYTES && jd_memory_u32(&memory, pc - pc % PAGE_BYTES) == 0x18EC8348;
}

/* A return pops the frame, and then runs `mov (%r12), %r11; push %r11; ret` with the popped frame in %r12. */
static bool is_returning(struct jd_memory memory, uint64_t pc) {
    enum { PUSH_AND_RETURN = 0xC35349 };
    return jd_memory_number(&memory, pc + 4, 3) == PUSH_AND_RETURN ||
           jd_memory_number(&memory, pc, 3) == PUSH_AND_RETURN ||
           jd_memory_number(&memory, pc - 2, 3) == PUSH_AND_RETURN;
}

/* A call of a procedure that is a value has this form, and runs from `push`. A tail call has only the first part.
 *
 *     find:   call libguile for the callee's bytecode
 *     lookup: add %r12, %r13; mov 0(%r13), %r13; test %r13, %r13; je; jmp *%r13; ...
 *     push:   mov 24(%rbx), %rcx; sub $SIZE, %rcx; store the new frame's links; mov %rcx, 24(%rbx); ...; call find
 *
 * Its time is the callee's, as it is to statprof. Returns the address of the callee's frame, or 0 outside a call. */
static uint64_t frame_being_called(struct jd_memory memory, uint64_t pc, uint64_t fp) {
    enum { FIND = -37, JUMP = 16, PUSH = 28, SUBTRACTION = 32 };       /* from `lookup` */
    enum { PUSHED = 28, LAST = 39, LONGEST = SUBTRACTION + 7 + LAST }; /* from the end of the `sub` */
    static const uint8_t LOOKUP[] = {0x4D, 0x01, 0xE5, 0x4D, 0x8B, 0x6D, 0x00, 0x4D, 0x85, 0xED};
    uint8_t code[LONGEST - FIND + sizeof LOOKUP];
    if (!jd_memory_copy(&memory, pc - LONGEST, code, sizeof code))
        return 0;
    if (memmem(code + LONGEST - JUMP, sizeof code - (LONGEST - JUMP), LOOKUP, sizeof LOOKUP))
        return fp;
    const uint8_t *lookup = memmem(code, LONGEST - PUSH + sizeof LOOKUP, LOOKUP, sizeof LOOKUP);
    if (!lookup || memcmp(lookup + PUSH, "\x48\x8B\x4B\x18\x48", 5) != 0 || lookup[SUBTRACTION + 2] != 0xE9)
        return 0;
    size_t size_bytes = lookup[SUBTRACTION + 1] == 0x83 ? 1 : 4;
    uint64_t size_address = pc - (uint64_t)(code + LONGEST - lookup) + SUBTRACTION + 3;
    uint64_t end = size_address + size_bytes;
    return pc > end + LAST ? 0 : pc >= end + PUSHED ? fp : fp - jd_memory_number(&memory, size_address, size_bytes);
}

/* The callee is in the first slot of its frame. Returns its bytecode, or 0. */
static uint64_t callee_of(struct jd_memory memory, uint64_t fp) {
    enum { TYPE_MASK = 0x7F, PROGRAM = 0x45 };
    uint64_t callee = jd_memory_u64(&memory, fp - WORD);
    return callee % WORD == 0 && (jd_memory_u64(&memory, callee) & TYPE_MASK) == PROGRAM
               ? jd_memory_u64(&memory, callee + WORD)
               : 0;
}

static uint64_t return_address_of(const struct jd_guile_walk *walk) {
    return jd_memory_u64(walk->memory, walk->fp + JD_GUILE_RETURN_ADDRESS);
}

static enum jd_guile_position position_in_jit_code(struct jd_guile_walk *walk, uint64_t pc, bool has_called_out,
                                                   uint64_t *callee) {
    if (is_in_trampoline(*walk->memory, pc))
        return JD_GUILE_IN_CALL;
    uint64_t called = frame_being_called(*walk->memory, pc, walk->fp);
    uint64_t code = called ? callee_of(*walk->memory, called) : 0;
    if (code && called == walk->fp) {
        walk->ip = code;
        return JD_GUILE_IN_PROCEDURE;
    }
    *callee = code;
    struct mark before = mark_just_before(*walk->memory, pc);
    if (has_called_out && before.ip == walk->ip)
        return JD_GUILE_AT_IP;
    struct mark after = next_mark(*walk->memory, pc);
    uint64_t return_address = return_address_of(walk);
    if (!code &&
        (before.ip == return_address || (after.ip == return_address && after.address - pc <= CALL_SEQUENCE_BYTES)))
        return JD_GUILE_IN_CALL;
    if (!before.ip && !after.ip)
        return JD_GUILE_NOT_KNOWN;
    walk->ip = before.ip ? before.ip : after.ip;
    return JD_GUILE_IN_PROCEDURE;
}

/* A far call is `call *%r11`. */
static bool follows_call_in_jit_code(struct jd_memory memory, uint64_t address) {
    return !jd_guile_module_at(address) &&
           (jd_memory_u8(&memory, address - 5) == CALL || jd_memory_u16(&memory, address - 2) == 0xD3FF);
}

/* If JIT code has called C, the word below the trampoline's frame returns to it, and the word above to libguile. */
static uint64_t find_return_to_jit_code(const struct jd_guile_walk *walk, uint64_t entry, uint64_t sp) {
    for (uint64_t frame = entry - 2 * (uint64_t)WORD - TRAMPOLINE_FRAME_BYTES - WORD;
         frame > sp && entry - frame < DEEPEST_JIT_FRAME_BYTES; frame -= 2 * (uint64_t)WORD) {
        uint64_t below = jd_memory_u64(walk->memory, frame - WORD);
        if (jd_guile_in_library(&jd_guile, jd_memory_u64(walk->memory, frame + TRAMPOLINE_FRAME_BYTES)) &&
            follows_call_in_jit_code(*walk->memory, below))
            return below;
    }
    return 0;
}

static bool is_bytecode(struct jd_memory memory, uint64_t address) {
    struct jd_guile_image image;
    return address >= PAGE_BYTES && address % JD_GUILE_OPERATION == 0 &&
           jd_guile_find_image(&memory, &jd_guile, address, &image);
}

/* The register is the compiler's choice. A small helper of the interpreter may have saved it in its own frame. */
static uint64_t find_interpreters_ip(struct jd_memory memory, const struct jd_record_stack *sample) {
    static const uint8_t PRESERVED[] = {RBX, RBP, R12, R13, R14, R15};
    for (size_t index = 0; index < sizeof PRESERVED; index++)
        if (is_bytecode(memory, sample->registers[PRESERVED[index]]))
            return sample->registers[PRESERVED[index]];
    uint64_t saved = 0;
    for (uint64_t height = 0; height < SMALL_FRAME_BYTES; height += WORD) {
        uint64_t word = jd_memory_u64(&memory, sample->registers[RSP] + height);
        if (jd_guile_in_library(&jd_guile, word))
            return saved;
        saved = is_bytecode(memory, word) ? word : saved;
    }
    return 0;
}

static enum jd_guile_position position_in_interpreter(struct jd_guile_walk *walk,
                                                      const struct jd_record_stack *sample) {
    enum { LONGEST_CALL_BYTES = 3 * JD_GUILE_OPERATION };
    uint64_t ip = find_interpreters_ip(*walk->memory, sample);
    if (!ip || ip == walk->ip)
        return JD_GUILE_AT_IP;
    walk->ip = ip;
    return return_address_of(walk) - ip <= LONGEST_CALL_BYTES ? JD_GUILE_IN_CALL : JD_GUILE_AT_IP;
}

enum jd_guile_position jd_guile_find_position(struct jd_guile_walk *walk, const struct jd_record_stack *sample,
                                              uint64_t *callee) {
    *callee = 0;
    uint64_t entry = jd_guile_walk_entry(walk);
    uint64_t sp = sample->registers[RSP];
    bool is_in_module = jd_guile_module_at(sample->pc);
    if (!entry || entry < sp)
        return is_in_module ? JD_GUILE_AT_IP : JD_GUILE_NOT_KNOWN;
    uint64_t return_address = find_return_to_jit_code(walk, entry, is_in_module ? sp : sp + WORD);
    if (return_address)
        return position_in_jit_code(walk, return_address, true, callee);
    if (is_in_module || entry - sp > DEEPEST_JIT_FRAME_BYTES)
        return jd_guile_in_library(&jd_guile, sample->pc) ? position_in_interpreter(walk, sample) : JD_GUILE_AT_IP;
    uint64_t popped = sample->registers[R12];
    if (is_returning(*walk->memory, sample->pc) && popped < walk->fp)
        walk->fp = popped;
    return position_in_jit_code(walk, sample->pc, false, callee);
}

#else

enum jd_guile_position jd_guile_find_position(struct jd_guile_walk *walk, const struct jd_record_stack *sample,
                                              uint64_t *callee) {
    *callee = 0;
    bool is_in_vm = jd_guile_in_library(walk->layout, sample->pc) || !jd_guile_module_at(sample->pc);
    return is_in_vm ? JD_GUILE_NOT_KNOWN : JD_GUILE_AT_IP;
}

#endif
