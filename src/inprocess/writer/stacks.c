/* A plain copy of a stack may crash, and the kernel's copy waits whenever another thread maps or unmaps memory. So a
 * stack of known bounds is copied directly, after a test of its pages. The kernel copies only a stack of unknown
 * bounds, and only until one such copy has had to wait. */
#include "inprocess/writer/stacks.h"

#include <sys/resource.h>
#include <unistd.h>

#include "inprocess/writer/memory.h"
#include "inprocess/writer/registers.h"
#include "inprocess/writer/runtime.h"
#include "inprocess/writer/stack_bounds.h"
#include "inprocess/writer/windows.h"
#include "wire/gpu.h"

enum { FOREIGN_STACK_BYTES = 16 << 10 };

static bool has_waited_for_lock;

/* From here to the top, the thread's stack has passed the test, and so is safe to read with no further test. */
static THREAD_LOCAL uintptr_t verified_from;
/* Below here, the program may since have made a page unreadable. */
static THREAD_LOCAL uintptr_t unguarded_from;

static bool is_verified(uintptr_t from) {
    return verified_from && from >= verified_from && from >= unguarded_from;
}

void jd_note_unreadable(uintptr_t start, size_t size) {
    if (jd_own_stack_depth(start) && start + size > unguarded_from)
        unguarded_from = start + size + (uintptr_t)getpagesize();
    SIGNAL_FENCE();
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

static size_t copy_from_own_stack(void *to, uintptr_t from, size_t size) {
    if (is_verified(from)) {
        jd_copy_words(to, from, size);
        return size;
    }
    size = jd_copy_tested(to, from, size);
    if (from + size >= (verified_from ? verified_from : jd_thread.stack_top))
        verified_from = from;
    return size;
}

/* Tells a wait for a lock from the loss of the CPU. */
static bool has_blocked_since_reading(const struct jd_thread *self) {
    struct rusage usage = {0};
    return !SYSTEM_CALL(SYS_getrusage, RUSAGE_THREAD, &usage) && (uint32_t)usage.ru_nvcsw != self->usage.blocks;
}

static size_t copy_from_unknown_stack(const struct jd_thread *self, void *to, uintptr_t from, size_t size) {
    size_t observed = jd_observed_stack_depth(from, size);
    if (LOAD(has_waited_for_lock))
        return jd_copy_tested(to, from, observed);
    uint64_t start_ticks = jd_ticks();
    long copied = jd_copy_under_lock(to, from, size);
    if (jd_ticks() - start_ticks > jd_ticks_per_ms() && has_blocked_since_reading(self))
        STORE(has_waited_for_lock, true);
    return copied >= 0 ? (size_t)copied : jd_copy_tested(to, from, size); /* emulators lack the call */
}

static size_t signal_stack_depth(const stack_t *stack, uintptr_t pointer) {
    uintptr_t height = stack ? pointer - (uintptr_t)stack->ss_sp : 0;
    return stack && height < stack->ss_size ? stack->ss_size - height : 0;
}

/* `signal_stack` may be null. */
static struct jd_record_stack *open_with_stack(struct jd_thread *self, uintptr_t from, const stack_t *signal_stack,
                                               size_t room, uint64_t ticks) {
    size_t own_depth = jd_own_stack_depth(from);
    size_t depth = own_depth ? own_depth : signal_stack_depth(signal_stack, from);
    depth = depth ? depth : jd_fiber_stack_depth(from);
    size_t unknown_size = jd_process.hooks ? FOREIGN_STACK_BYTES : JD_STACK_MAX_BYTES; /* with no agent, all are */
    size_t size = depth ? at_most(depth, JD_STACK_MAX_BYTES) : unknown_size;
    struct jd_record_stack *record =
        jd_ring_open(self, JD_RING_STACKS, JD_RECORD_STACK, sizeof *record + size + room, ticks);
    if (!record)
        return NULL;
    if (own_depth)
        size = copy_from_own_stack(record->bytes, from, size);
    else if (depth)
        size = jd_copy_tested(record->bytes, from, size);
    else
        size = copy_from_unknown_stack(self, record->bytes, from, size);
    record->address = from;
    record->size = (uint32_t)size;
    return record;
}

/* The script's frames come last, since a walker may need the registers. */
static void close_with_frames(struct jd_thread *self, struct jd_record_stack *record, size_t room) {
    jd_ring_trim(&record->head, jd_add_runtime_frames(record, room));
    jd_ring_close(self, JD_RING_STACKS);
}

/* These two are apart so that other threads need no room for the parts. */
static __attribute__((noinline)) bool copy_windows_stack_here(struct jd_thread *self, const uintptr_t *values,
                                                              enum jd_wait kind, uint64_t cpu_ns, uint64_t ticks) {
    struct jd_stack_part start = {values[sizeof OWN_NUMBERS], .address = values[OWN_STACK_POINTER]};
    for (size_t index = 0; index < sizeof OWN_NUMBERS && OWN_NUMBERS[index] < JD_PART_REGISTERS; index++) {
        start.registers[OWN_NUMBERS[index]] = values[index];
        start.known |= (uint16_t)(1u << OWN_NUMBERS[index]);
    }
    return jd_windows_copy_stack(self, &start, kind, cpu_ns, ticks);
}

static __attribute__((noinline)) bool copy_interrupted_windows_stack(struct jd_thread *self, const ucontext_t *context,
                                                                     uintptr_t from, uint64_t cpu_ns, uint64_t ticks) {
    struct jd_stack_part start = {INTERRUPTED_PC(context), .address = from};
    size_t count = INTERRUPTED_COUNT;
    count = count < JD_PART_REGISTERS ? count : JD_PART_REGISTERS;
    for (size_t number = 0; number < count; number++) {
        start.registers[number] = INTERRUPTED(context, number);
        start.known |= (uint16_t)(1u << number);
    }
    return jd_windows_copy_stack(self, &start, JD_WAIT_NONE, cpu_ns, ticks);
}

static void copy_here(struct jd_thread *self, enum jd_wait kind, uint64_t cpu_ns, uint64_t ticks) {
    uintptr_t values[sizeof OWN_NUMBERS + 1];
    READ_OWN_REGISTERS(values);
    if (self->runs_windows_code && copy_windows_stack_here(self, values, kind, cpu_ns, ticks))
        return;
    size_t room = jd_runtime_frames_room();
    struct jd_record_stack *record = open_with_stack(self, values[OWN_STACK_POINTER], NULL, room, ticks);
    if (!record)
        return;
    record->head.word = kind;
    record->cpu_ns = cpu_ns;
    record->pc = values[sizeof OWN_NUMBERS];
    record->known = 0;
    for (size_t index = 0; index < sizeof OWN_NUMBERS; index++) {
        record->registers[OWN_NUMBERS[index]] = values[index];
        record->known |= 1u << OWN_NUMBERS[index];
    }
    close_with_frames(self, record, room);
}

void jd_copy_own_stack(struct jd_thread *self, enum jd_wait kind, uint64_t ticks) {
    copy_here(self, kind, 0, ticks);
}

void jd_sample_own_stack(struct jd_thread *self, uint64_t cpu_ns, uint64_t ticks) {
    copy_here(self, JD_WAIT_NONE, cpu_ns, ticks);
}

void jd_copy_submitting_stack(struct jd_thread *self, uint32_t submission, uint64_t ticks) {
    copy_here(self, (enum jd_wait)JD_STACK_OF_GPU_SUBMIT, submission, ticks);
}

void jd_copy_interrupted_stack(struct jd_thread *self, const ucontext_t *context, uint64_t cpu_ns, uint64_t ticks) {
    /* In an epilogue, the tables still point at registers that were saved just below the stack pointer. */
    uintptr_t from = INTERRUPTED(context, STACK_POINTER);
    uintptr_t page = (uintptr_t)getpagesize();
    if ((from - RED_ZONE) / page == from / page || (jd_own_stack_depth(from) && is_verified(from - RED_ZONE)))
        from -= RED_ZONE;
    if (self->runs_windows_code && copy_interrupted_windows_stack(self, context, from, cpu_ns, ticks))
        return;
    size_t room = jd_runtime_frames_room();
    struct jd_record_stack *record = open_with_stack(self, from, &context->uc_stack, room, ticks);
    if (!record)
        return;
    record->cpu_ns = cpu_ns;
    record->pc = INTERRUPTED_PC(context);
    record->known = UINT32_MAX >> (32 - INTERRUPTED_COUNT);
    for (size_t number = 0; number < INTERRUPTED_COUNT; number++)
        record->registers[number] = INTERRUPTED(context, number);
    close_with_frames(self, record, room);
}
