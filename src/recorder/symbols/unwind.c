#include "recorder/symbols/unwind.h"

#include <stdlib.h>

#include "base/memory.h"
#include "recorder/symbols/cursor.h"
#include "recorder/symbols/scan.h"
#include "recorder/symbols/unwind_32bit.h"

struct unwinder {
    struct rules rules;
    jit_finder *find_jit;
    uint64_t stack_pointers[UNWIND_NOTED_FRAMES];
    struct frame_registers registers[UNWIND_NOTED_FRAMES];
};

struct unwinder *unwinder_new(void) {
    return allocate(sizeof(struct unwinder));
}

void unwinder_free(struct unwinder *unwinder) {
    if (!unwinder)
        return;
    rules_free(&unwinder->rules);
    free(unwinder);
}

void unwinder_set_jit_finder(struct unwinder *unwinder, jit_finder *find) {
    unwinder->find_jit = find;
}

size_t unwind(struct unwinder *unwinder, const struct stack_copy *stack, binary_finder *find, void *context,
              struct code_address *frames, size_t capacity, bool *whole) {
    struct walk walk = {&unwinder->rules, stack, find, context, unwinder->find_jit};
    if (stack->machine_32bit)
        return unwind_32bit(&walk, frames, capacity, whole);
    struct cursor cursor;
    cursor_start(&walk, &cursor);
    if (cursor.place.binary && cursor.place.binary->is_windows_32bit) /* in a 64-bit process, by WoW64 */
        return unwind_32bit(&walk, frames, capacity, whole);

    size_t count = 0;
    enum step result = STEP_DONE;
    while (result == STEP_DONE && count < capacity) {
        bool in_call = cursor.in_call;
        if (count < UNWIND_NOTED_FRAMES) {
            unwinder->stack_pointers[count] = cursor.registers[REGISTER_SP];
            unwinder->registers[count] = (struct frame_registers){
                cursor.pc - in_call, cursor_knows(&cursor, REGISTER_FP) ? cursor.registers[REGISTER_FP] : 0};
        }
        /* The script's own frames take the place of its JIT code. */
        bool is_listed = !cursor_is_in_script(&walk, &cursor);
        if (is_listed)
            frames[count++] = cursor.place;
        result = cursor_step(&walk, &cursor);
        if (result == STEP_NEEDS_REGISTER && scan_for_frame_pointer(&walk, &cursor))
            result = cursor_step(&walk, &cursor);
        /* A handler returns to the very start of the signal trampoline: there is no call before it to stand in. */
        if (is_listed && result == STEP_DONE && in_call && !cursor.in_call)
            frames[count - 1].address++;
    }
    *whole = result == STEP_ROOT;
    return count;
}

const uint64_t *unwinder_stack_pointers(const struct unwinder *unwinder) {
    return unwinder->stack_pointers;
}

const struct frame_registers *unwinder_frame_registers(const struct unwinder *unwinder) {
    return unwinder->registers;
}
