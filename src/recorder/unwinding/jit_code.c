#include "recorder/unwinding/jit_code.h"

#include "recorder/batch/interleave.h"
#include "recorder/symbols/cursor.h"
#include "recorder/symbols/kernel.h"

static const struct jit_range *range_at(const struct jit_code *code, uint64_t pc, int64_t time_ns) {
    const struct jit_range *range = jit_table_find(&code->announced, pc, time_ns);
    return range && !range->is_removed ? range : jit_table_find(&code->files.table, pc, time_ns);
}

bool jit_code_find(const struct jit_code *code, uint64_t pc, int64_t time_ns, struct jit_function *function) {
    const struct jit_range *range = range_at(code, pc, time_ns);
    if (range)
        *function = (struct jit_function){range->start, range->frame};
    return range;
}

/* Code whose name is in doubt must not be left for the symbolizer, which would take the perf map's last word. */
static struct code_address named_frame(const struct jit_range *range, uint64_t address, struct catalog *names) {
    static const struct location UNNAMED = {"[JIT code]", "", JIT_MODULE, "", .flags = LOCATION_UNNAMED};
    const struct location *location = range->is_removed ? NULL : jit_range_location(range, address, names);
    return script_frame_address(location ? location : &UNNAMED);
}

void jit_code_name_runtime_frames(const struct jit_code *code, struct catalog *names, int64_t time_ns,
                                  const struct stack_copy *copy, const struct frame_registers *registers,
                                  struct raw_stack *stack) {
    for (uint32_t depth = 0; code->announced.ranges.count && depth < stack->depth; depth++) {
        uint64_t address = registers[depth].pc;
        const struct jit_range *range = jit_table_find(&code->announced, address, time_ns);
        if (!range || range->is_removed || (jit_range_name(range)[0] && jit_range_name(range)[0] != '['))
            continue;
        if (range->function_slot && stack_read(copy, registers[depth].fp + (uint64_t)range->function_slot, &address)) {
            const struct jit_range *function = jit_table_find(&code->announced, address, time_ns);
            range = function ? function : range;
        }
        stack->frames[depth] = named_frame(range, address, names);
    }
}

bool jit_code_name_frames(const struct jit_code *code, struct catalog *names, int64_t time_ns,
                          struct raw_stack *stack) {
    bool has_unknown = false;
    for (struct code_address *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
        if (frame->binary || is_kernel_address(frame->address))
            continue;
        const struct jit_range *range = range_at(code, frame->address, time_ns);
        has_unknown |= !range;
        if (range)
            *frame = named_frame(range, frame->address, names);
    }
    return has_unknown;
}

void jit_code_drop_hidden_frames(struct raw_stack *stack) {
    uint32_t kept = 0;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const struct location *location = script_location_at(&stack->frames[depth]);
        if (!location || location->function[0] || !location_is_jit(location))
            stack->frames[kept++] = stack->frames[depth];
    }
    stack->depth = kept;
}

void jit_code_free(struct jit_code *code) {
    jit_table_free(&code->announced);
    jit_files_free(&code->files);
}
