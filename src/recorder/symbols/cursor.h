/* One frame of a copied stack, and the step from it to its caller. Registers and stack bytes are not trusted. */
#pragma once

#include <string.h>

#include "recorder/symbols/rules.h"
#include "recorder/symbols/unwind.h"

/* What stays the same from frame to frame. */
struct walk {
    struct rules *rules;
    const struct stack_copy *stack;
    binary_finder *find;
    void *context;
    jit_finder *find_jit; /* may be null */
};

struct cursor {
    uint64_t pc;
    struct code_address place;
    uint64_t registers[UNWIND_REGISTERS];
    uint32_t known;
    bool in_call;           /* `pc` is a return address */
    bool sp_is_lower_bound; /* a frame record on aarch64 does not say where its frame ends */
};

enum step {
    STEP_DONE,
    STEP_ROOT,
    STEP_NEEDS_REGISTER, /* the frame hangs on a register that is not known; the cursor is as it was */
    STEP_PAST_COPY,      /* the caller is plausible, but the copy ends before it */
    STEP_FAILED,
};

void cursor_start(const struct walk *walk, struct cursor *cursor);
enum step cursor_step(const struct walk *walk, struct cursor *cursor);

/* Whether the frame is a script's JIT code, which the next step crosses up to the script's entry. */
bool cursor_is_in_script(const struct walk *walk, const struct cursor *cursor);

/* Wine's code starts each Windows thread and fiber, with a return address or a frame pointer of 0. */
static inline bool cursor_is_in_wine(const struct cursor *cursor) {
    return cursor->place.binary && cursor->place.binary->is_part_of_wine;
}

static inline bool cursor_knows(const struct cursor *cursor, uint64_t number) {
    return number < REGISTER_COUNT && ((cursor->known >> number) & 1);
}

static inline void cursor_set(struct cursor *cursor, unsigned number, uint64_t value) {
    cursor->registers[number] = value;
    cursor->known |= 1u << number;
}

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value) {
    uint64_t offset = address - stack->address;
    if (stack->size < WORD_BYTES || offset > stack->size - WORD_BYTES)
        return false;
    memcpy(value, stack->bytes + offset, WORD_BYTES);
    return true;
}

/* Why stack_read failed. An address far from the copy is junk. */
static inline enum step stack_failure(const struct stack_copy *stack, uint64_t address) {
    enum { FRAME_MAX_BYTES = 1 << 20 };
    return address - stack->address < (uint64_t)stack->size + FRAME_MAX_BYTES ? STEP_PAST_COPY : STEP_FAILED;
}
