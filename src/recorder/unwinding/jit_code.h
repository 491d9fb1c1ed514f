/* All that is known of one process's JIT code: what its runtime announced, and else what its files say. */
#pragma once

#include "recorder/batch/batch.h"
#include "recorder/jit/jit_files.h"

/* A zeroed one is empty. */
struct jit_code {
    struct jit_table announced;
    struct jit_files files;
};

/* False if no function is known to have held `pc` at that time. */
bool jit_code_find(const struct jit_code *code, uint64_t pc, int64_t time_ns, struct jit_function *function);

/* Gives each frame of an interpreter the name of the function that it runs. That and a runtime's other routines may lie
 * in a module, so this goes by `registers`, which has an item for each frame. */
void jit_code_name_runtime_frames(const struct jit_code *code, struct catalog *names, int64_t time_ns,
                                  const struct stack_copy *copy, const struct frame_registers *registers,
                                  struct raw_stack *stack);

/* Names those frames outside any module whose code is known. Returns whether others are left. */
bool jit_code_name_frames(const struct jit_code *code, struct catalog *names, int64_t time_ns, struct raw_stack *stack);

/* Leaves out the frames of code that was announced with an empty name. */
void jit_code_drop_hidden_frames(struct raw_stack *stack);
void jit_code_free(struct jit_code *code);
