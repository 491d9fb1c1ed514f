/* The stacks of a thread that runs Windows code under Wine.
 *
 * Such a thread has two stacks. Wine's system-call dispatcher saves the Windows registers in a syscall frame, which the
 * thread's environment block (TEB) points to, and goes on below that frame, on the Unix stack. A callback, such as a
 * window procedure, returns to the Windows stack and chains a new frame to the old one:
 *
 *     Unix stack      [ Unix code | frame ]                  [ Unix code | earlier frame ]
 *     Windows stack                  '-> [ window procedure ]                    '-> [ the game ... thread start ]
 *
 * Wine's call-frame information cannot be followed across: since Wine 9 it stays on the Unix stack. So a stack is
 * copied as a list of parts, innermost first, each with the registers to unwind it from. The Unix code between two
 * Windows parts is left out, as are the 64-bit thunks between the Unix code and a 32-bit program (WoW64).
 *
 * The thread makes the list for itself, and the recorder does for a thread that is blocked. */
#pragma once

#include "wire/runtime.h"

enum { JD_PART_REGISTERS = 16, JD_PART_SP = 7, JD_MAX_STACK_PARTS = 4 };
enum { JD_UNIX_PART_BYTES = 24 << 10, JD_ALL_PARTS_BYTES = 47 << 10, JD_WINDOWS_PARTS_BYTES = 40 << 10 };

/* In a list, each part is followed by its copy, and the next part starts at a multiple of 8. */
struct jd_stack_part {
    uint64_t pc;
    uint64_t registers[JD_PART_REGISTERS]; /* as in jd_record_stack */
    uint64_t address;                      /* of the copy */
    uint32_t size;
    uint16_t known;
    uint16_t is_32bit;
};

static inline size_t jd_stack_part_bytes(const struct jd_stack_part *part) {
    return sizeof *part + ((part->size + (size_t)7) & ~(size_t)7);
}

/* The segment's extension points to a table of these, by slot. */
struct jd_windows_thread {
    uint64_t teb;
    uint32_t frame_offset; /* where the TEB points to the syscall frame, which differs between versions of Wine */
    uint32_t thread;       /* the serial number of the thread that this is true of; stored last */
};

/* Offsets in a structure of saved registers, by DWARF number; 0 for those that are not needed. */
struct jd_saved_registers {
    uint8_t word_bytes, pc, previous, registers[JD_PART_REGISTERS];
};

/* Wine's syscall frames, which have not changed since Wine 7, and the CONTEXT that WoW64 keeps. */
static const struct jd_saved_registers JD_FRAME_64 = {
    8, 0x70, 0xA0, {[3] = 0x08, 0x20, 0x28, 0x98, 0x88, [12] = 0x50, 0x58, 0x60, 0x68}};
static const struct jd_saved_registers JD_FRAME_32 = {4, 0x08, 0x3C, {[3] = 0x20, 0x30, 0x2C, 0x34, 0x0C}};
static const struct jd_saved_registers JD_WOW64_CONTEXT = {4, 0xB8, 0, {[3] = 0xA4, 0xA0, 0x9C, 0xB4, 0xC4}};

enum {
    JD_SAVED_REGISTERS_BYTES = 0xC8,
    JD_UNIX_STACK_BYTES = 960 << 10, /* at least, below the first frame */
    JD_TEB64_STACK_BOTTOM = 0x1478,  /* DeallocationStack; the top, StackBase, is the TEB's second word */
    JD_TEB32_STACK_BOTTOM = 0xE0C,
    JD_TEB64_WOW64_CONTEXT = 0x1488, /* TlsSlots[1], which points 4 bytes before the context */
    JD_TEB64_WOW64_TEB = 0x180C,     /* the distance to the 32-bit TEB */
};

struct jd_windows_stack {
    jd_memory_reader *read;
    void *context;
    uint32_t count;
    struct jd_stack_part parts[JD_MAX_STACK_PARTS];
    uint64_t bottom, top; /* of the program's stack, or of the fiber that it runs */
};

/* 0 if it cannot be read. */
static inline uint64_t jd_windows_word(const struct jd_windows_stack *stack, uint64_t address, size_t size) {
    uint64_t word = 0;
    return stack->read(stack->context, address, &word, size) ? word : 0;
}

static inline uint64_t jd_saved_word(const struct jd_saved_registers *layout, const uint8_t *saved, size_t offset) {
    uint64_t word = 0;
    for (size_t byte = layout->word_bytes; byte--;)
        word = word << 8 | saved[offset + byte];
    return word;
}

static inline void jd_find_windows_bounds(struct jd_windows_stack *stack, uint64_t teb, size_t word_bytes) {
    stack->top = jd_windows_word(stack, teb + word_bytes, word_bytes);
    stack->bottom =
        jd_windows_word(stack, teb + (word_bytes == 8 ? JD_TEB64_STACK_BOTTOM : JD_TEB32_STACK_BOTTOM), word_bytes);
}

static inline bool jd_is_on_windows_stack(const struct jd_windows_stack *stack, uint64_t sp) {
    return sp >= stack->bottom && sp < stack->top;
}

static inline void jd_end_part_at(struct jd_stack_part *part, uint64_t end, uint32_t most_bytes) {
    part->size = end - part->address < most_bytes ? (uint32_t)(end - part->address) : most_bytes;
}

/* Adds the part that the registers at `address` lead to. Returns the address of the earlier frame, or 0. */
static inline uint64_t jd_add_windows_part(struct jd_windows_stack *stack, const struct jd_saved_registers *layout,
                                           uint64_t address) {
    uint8_t saved[JD_SAVED_REGISTERS_BYTES] = {0};
    if (stack->count == JD_MAX_STACK_PARTS || !stack->read(stack->context, address, saved, sizeof saved))
        return 0;
    struct jd_stack_part *part = &stack->parts[stack->count++];
    part->pc = jd_saved_word(layout, saved, layout->pc);
    part->is_32bit = layout->word_bytes == 4;
    part->known = 0;
    for (size_t number = 0; number < JD_PART_REGISTERS; number++) {
        part->registers[number] =
            layout->registers[number] ? jd_saved_word(layout, saved, layout->registers[number]) : 0;
        part->known |= (uint16_t)((layout->registers[number] != 0) << number);
    }
    /* Of a stack that the program switched to by itself, only the pointer's own page is sure to stay mapped. */
    uint64_t sp = part->address = part->registers[JD_PART_SP];
    jd_end_part_at(part, jd_is_on_windows_stack(stack, sp) ? stack->top : (sp | 4095) + 1, JD_WINDOWS_PARTS_BYTES);
    struct jd_stack_part *inner = part - 1;
    if (sp - inner->address < inner->size)
        inner->size = (uint32_t)(sp - inner->address);
    uint64_t previous = layout->previous ? jd_saved_word(layout, saved, layout->previous) : 0;
    return previous > address ? previous : 0;
}

/* Set the stack's reader, and of its first part all but the size. Fills in the rest, or returns false if the stack
 * pointer is on none of Wine's stacks. */
static inline bool jd_list_windows_stack(struct jd_windows_stack *stack, const struct jd_windows_thread *thread) {
    struct jd_stack_part *first = stack->parts;
    const struct jd_saved_registers *layout = first->is_32bit ? &JD_FRAME_32 : &JD_FRAME_64;
    uint64_t sp = first->registers[JD_PART_SP];
    uint64_t frame = jd_windows_word(stack, thread->teb + thread->frame_offset, layout->word_bytes);
    uint64_t to_wow64_teb = first->is_32bit ? 0 : jd_windows_word(stack, thread->teb + JD_TEB64_WOW64_TEB, 4);
    jd_find_windows_bounds(stack, thread->teb, layout->word_bytes);
    bool is_in_thunks = to_wow64_teb && jd_is_on_windows_stack(stack, sp);
    if (to_wow64_teb)
        jd_find_windows_bounds(stack, thread->teb + to_wow64_teb, 4);

    stack->count = 1;
    if (jd_is_on_windows_stack(stack, sp)) {
        jd_end_part_at(first, stack->top, JD_WINDOWS_PARTS_BYTES);
        first->is_32bit |= to_wow64_teb != 0;
        /* While Windows code runs, the newest frame is not in use. */
        frame = to_wow64_teb ? 0 : jd_windows_word(stack, frame + layout->previous, layout->word_bytes);
    } else if (is_in_thunks || frame - sp < JD_UNIX_STACK_BYTES) {
        jd_end_part_at(first, is_in_thunks ? sp : frame, JD_UNIX_PART_BYTES);
        if (to_wow64_teb) {
            layout = &JD_WOW64_CONTEXT;
            frame = jd_windows_word(stack, thread->teb + JD_TEB64_WOW64_CONTEXT, 8) + 4;
        }
    } else {
        return false;
    }
    while (frame)
        frame = jd_add_windows_part(stack, layout, frame);

    uint32_t room = JD_ALL_PARTS_BYTES;
    for (struct jd_stack_part *part = first; part < first + stack->count; room -= part++->size)
        part->size = part->size < room ? part->size : room;
    return true;
}

/* The room that jd_copy_windows_stack needs is at most JD_WINDOWS_STACK_BYTES. */
enum { JD_WINDOWS_STACK_BYTES = JD_ALL_PARTS_BYTES + JD_MAX_STACK_PARTS * (sizeof(struct jd_stack_part) + 8) };

/* Returns how many bytes it could copy, from the start. */
typedef size_t jd_memory_copier(void *context, uint64_t address, void *to, size_t size);

/* Writes the list at `to`, which is aligned to 8, and returns its size. */
static inline size_t jd_copy_windows_stack(const struct jd_windows_stack *stack, jd_memory_copier *copy, void *to) {
    size_t used = 0;
    for (uint32_t index = 0; index < stack->count; index++) {
        struct jd_stack_part *part = (struct jd_stack_part *)((char *)to + used);
        *part = stack->parts[index];
        part->size = (uint32_t)copy(stack->context, stack->parts[index].address, part + 1, stack->parts[index].size);
        used += jd_stack_part_bytes(part);
    }
    return used;
}
