/* From registers and a copy of a stack to return addresses, by call-frame information. Knows nothing of names. */
#pragma once

#include <stdbool.h>

#include "recorder/symbols/binary.h"

enum { UNWIND_REGISTERS = 32, UNWIND_NOTED_FRAMES = 256 };

struct stack_copy {
    uint64_t pc;
    uint64_t registers[UNWIND_REGISTERS]; /* by DWARF number */
    uint32_t known;                       /* a bit for each register that holds a value; the stack pointer must */
    bool pc_is_return_address;            /* the thread stands in a call, not at an interrupted instruction */
    uint64_t address;                     /* where `bytes` were: at the stack pointer, or in the red zone below it */
    const uint8_t *bytes;
    size_t size;
    uint16_t machine_32bit; /* EM_386 or EM_ARM for a 32-bit program, else 0 */
    /* The stack pointers of the native frames that entered a script, in rising order; see JD_ANCHOR_AT_ENTRY. */
    const uint64_t *script_entries;
    size_t script_entry_count;
};

struct code_address {
    const struct binary *binary; /* NULL outside any, as in JIT code */
    uint64_t address;            /* in the binary, else in the process; inside the call instruction for a caller */
};

/* Returns the binary that held `pc`, and its load bias, or NULL. */
typedef const struct binary *binary_finder(void *context, uint64_t pc, uint64_t *bias);

struct jit_function {
    uint64_t start;
    uint16_t frame; /* an enum jd_jit_frame */
};

/* Whether `pc`, which lies in no binary, is known to be JIT code. */
typedef bool jit_finder(void *context, uint64_t pc, struct jit_function *function);

/* Caches rules by address, in bounded memory. For one thread at a time. Binaries must outlive it. */
struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

/* `find` gets the context of each unwinding. With none, JIT code is told only by where its frame records lead. */
void unwinder_set_jit_finder(struct unwinder *unwinder, jit_finder *find);

/* Fills `frames` innermost first, and returns their number. `*whole` says whether the root was reached. */
size_t unwind(struct unwinder *unwinder, const struct stack_copy *stack, binary_finder *find, void *context,
              struct code_address *frames, size_t capacity, bool *whole);

/* The stack pointer in each of the first UNWIND_NOTED_FRAMES frames of the last unwinding. */
const uint64_t *unwinder_stack_pointers(const struct unwinder *unwinder);

struct frame_registers {
    uint64_t pc; /* in the process; inside the call instruction for a caller */
    uint64_t fp; /* 0 if not known */
};

/* For the same frames, unless the stack was a 32-bit program's. */
const struct frame_registers *unwinder_frame_registers(const struct unwinder *unwinder);
