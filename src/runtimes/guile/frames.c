/* Each time that C calls Scheme, scm_call_n pushes a frame that returns to a `halt` operation, and keeps a jmp_buf on
 * the C stack. The halts divide the VM's stack into runs, and the jmp_bufs place each run among the native frames. */
#include "runtimes/guile/frames.h"

enum { MOST_STEPS = 8 * JD_RUNTIME_MAX_FRAMES, LARGEST_NATIVE_RUN_BYTES = 8 << 20 };

/* How far scm_call_n's own variables may be from its jmp_buf. */
enum { VARIABLES_BELOW_BYTES = 64, VARIABLES_ABOVE_BYTES = 384 };

bool jd_guile_walk_start(struct jd_guile_walk *walk, struct jd_memory *memory, const struct jd_guile_layout *layout,
                         uint64_t thread) {
    if (!thread || jd_memory_u32(memory, thread + JD_GUILE_EXITED))
        return false;
    *walk = (struct jd_guile_walk){
        memory,
        layout,
        .ip = jd_memory_u64(memory, thread + JD_GUILE_IP),
        .fp = jd_memory_u64(memory, thread + JD_GUILE_FP),
        .top = jd_memory_u64(memory, thread + JD_GUILE_STACK_TOP),
        .jump_buffer = jd_memory_u64(memory, thread + JD_GUILE_REGISTERS),
    };
    return walk->fp < walk->top && walk->fp >= jd_memory_u64(memory, thread + JD_GUILE_STACK_BOTTOM) && !memory->failed;
}

/* scm_call_n keeps the address of the next jmp_buf in a variable, whose place is the compiler's choice. That jmp_buf
 * is known by its saved program counter, which is the same in all of them. */
static uint64_t outer_jump_buffer(const struct jd_guile_walk *walk) {
    uint64_t inner = walk->jump_buffer;
    struct jd_memory memory = *walk->memory;
    uint64_t pc = inner ? jd_memory_u64(&memory, inner + walk->layout->jump_buffer_pc) : 0;
    uint64_t nearest = 0;
    for (uint64_t at = inner - VARIABLES_BELOW_BYTES; pc && at < inner + VARIABLES_ABOVE_BYTES; at += JD_GUILE_WORD) {
        memory.failed = false;
        uint64_t outer = jd_memory_u64(&memory, at);
        if (outer > inner && outer - inner < LARGEST_NATIVE_RUN_BYTES && (!nearest || outer < nearest) &&
            jd_memory_u64(&memory, outer + walk->layout->jump_buffer_pc) == pc)
            nearest = outer;
    }
    return nearest;
}

static bool is_halt(const struct jd_guile_walk *walk, uint64_t ip) {
    return jd_guile_in_library(walk->layout, ip) && jd_memory_u32(walk->memory, ip) == JD_GUILE_HALT;
}

bool jd_guile_walk_step(struct jd_guile_walk *walk) {
    uint64_t return_address = jd_memory_u64(walk->memory, walk->fp + JD_GUILE_RETURN_ADDRESS);
    uint64_t slots = jd_memory_u64(walk->memory, walk->fp + JD_GUILE_LINK);
    if (slots < JD_GUILE_FRAME_SLOTS || slots > (walk->top - walk->fp) / JD_GUILE_WORD || ++walk->steps > MOST_STEPS)
        return false;
    walk->fp += slots * JD_GUILE_WORD;
    if (walk->fp == walk->top)
        return false;
    /* A frame that called C is at that very operation. Any other returns to the operation after its call. */
    bool called_c = is_halt(walk, walk->ip) && !is_halt(walk, return_address);
    if (called_c)
        walk->jump_buffer = outer_jump_buffer(walk);
    walk->ip = called_c || is_halt(walk, return_address) ? return_address : return_address - JD_GUILE_OPERATION;
    return !walk->memory->failed;
}

bool jd_guile_walk_is_whole(const struct jd_guile_walk *walk) {
    return walk->fp == walk->top;
}

uint64_t jd_guile_walk_entry(const struct jd_guile_walk *walk) {
    uint32_t height = walk->layout->jump_buffer_height;
    return walk->jump_buffer && height ? walk->jump_buffer - height : 0;
}

uint64_t jd_guile_walk_anchor(const struct jd_guile_walk *walk) {
    uint64_t entry = jd_guile_walk_entry(walk);
    return entry ? entry + JD_ANCHOR_AT_ENTRY : walk->jump_buffer;
}
