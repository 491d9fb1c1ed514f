#include "recorder/sources/shared/windows_stacks.h"

#include "recorder/launch/proc.h"

static bool find_thread(const struct segment_view *view, uint32_t slot, struct jd_windows_thread *thread) {
    if (!(SHARED_LOAD(view->memory->header.flags) & JD_HAS_EXTENSION))
        return false;
    uint32_t table = SHARED_LOAD(jd_extension_of(view->memory)->windows_threads);
    if (!table || table > view->size - JD_MAX_SLOTS * sizeof *thread)
        return false;
    memcpy(thread, (const char *)view->memory + table + slot * sizeof *thread, sizeof *thread);
    return thread->thread && thread->thread == SHARED_LOAD(view->memory->slots[slot].thread);
}

static size_t copy_memory(void *process, uint64_t address, void *to, size_t size) {
    return proc_read_memory(((const struct live_process *)process)->pid, address, to, size);
}

static bool read_memory(void *process, uint64_t address, void *to, size_t size) {
    return copy_memory(process, address, to, size) == size;
}

size_t windows_stack_from_outside(struct live_process *process, uint32_t slot, uint64_t pc, uint64_t sp, void *to) {
    struct jd_windows_thread thread;
    if (!find_thread(&process->view, slot, &thread))
        return 0;
    struct jd_windows_stack stack = {read_memory, process, .count = 0};
    *stack.parts = (struct jd_stack_part){pc, .registers[JD_PART_SP] = sp, .address = sp, .known = 1 << JD_PART_SP,
                                          .is_32bit = process->machine_32bit != 0};
    return jd_list_windows_stack(&stack, &thread) ? jd_copy_windows_stack(&stack, copy_memory, to) : 0;
}
