#include "agent/stacks.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "writer/runtime.h"

enum { FOREIGN_STACK_BYTES = 16 << 10, DEEPEST_STACK_BYTES = 64 << 20, STACK_POINTER = 7, RED_ZONE = 128 };

/* From here to the top, the thread's stack has been read in one piece, and so is safe to read directly. */
static THREAD_LOCAL uintptr_t proven_from;
/* Below here, the program may since have made a page unreadable. */
static THREAD_LOCAL uintptr_t unguarded_from;

static bool is_proven(uintptr_t from) {
    return proven_from && from >= proven_from && from >= unguarded_from;
}

/* A program may carve the stacks of coroutines out of its own, with guard pages between them. */
EXPORT int mprotect(void *start, size_t size, int protection) {
    uintptr_t top = jd_thread.stack_top;
    if (!(protection & PROT_READ) && (uintptr_t)start < top && (uintptr_t)start + size > unguarded_from &&
        top - (uintptr_t)start < DEEPEST_STACK_BYTES)
        unguarded_from = (uintptr_t)start + size + (uintptr_t)getpagesize();
    SIGNAL_FENCE();
    return NEXT(mprotect)(start, size, protection);
}

/* Not memcpy: a sanitizer's would object to the poisoned gaps in a stack. */
static void copy_bytes(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* A thread may be on a coroutine's stack or an alternate one, of unknown size. The kernel stops at the first page
 * that cannot be read, where a plain copy would crash. */
static size_t copy_unproven(void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    long copied = SYSTEM_CALL(SYS_process_vm_readv, jd_thread.slot->tid, &local, 1, &remote, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied > 0 ? (size_t)copied : 0;
    size_t page = (size_t)getpagesize();
    size_t rest_of_page = page - from % page;
    size = size < rest_of_page ? size : rest_of_page;
    copy_bytes(to, (const void *)from, size);
    return size;
}

static struct jd_record_stack *open_with_stack(struct jd_thread *self, uintptr_t from, uint64_t ticks) {
    uintptr_t depth = self->stack_top - from;
    bool on_own_stack = from < self->stack_top && depth < DEEPEST_STACK_BYTES;
    size_t size = !on_own_stack ? FOREIGN_STACK_BYTES : depth < JD_STACK_MAX_BYTES ? depth : JD_STACK_MAX_BYTES;
    size_t room = jd_runtime_frames_room();
    struct jd_record_stack *record =
        jd_lane_open(self, JD_LANE_STACKS, JD_RECORD_STACK, sizeof *record + size + room, ticks);
    if (!record)
        return NULL;
    if (on_own_stack && is_proven(from)) {
        copy_bytes(record->bytes, (const void *)from, size);
    } else {
        size = copy_unproven(record->bytes, from, size);
        if (on_own_stack && size == depth)
            proven_from = from;
    }
    record->address = from;
    record->size = (uint32_t)size;
    jd_lane_trim(&record->head, jd_add_runtime_frames(record, room));
    return record;
}

void jd_copy_own_stack(struct jd_thread *self, enum jd_wait kind, uint64_t ticks) {
    static const uint8_t NUMBERS[] = {3, 6, STACK_POINTER, 12, 13, 14, 15};
    uint64_t values[sizeof NUMBERS + 1];
    __asm__ volatile("mov %%rbx, 0(%1)\n mov %%rbp, 8(%1)\n mov %%rsp, 16(%1)\n"
                     "mov %%r12, 24(%1)\n mov %%r13, 32(%1)\n mov %%r14, 40(%1)\n mov %%r15, 48(%1)\n"
                     "lea 0(%%rip), %%rax\n mov %%rax, 56(%1)"
                     : "=m"(values)
                     : "D"(values)
                     : "rax");
    struct jd_record_stack *record = open_with_stack(self, values[2], ticks);
    if (!record)
        return;
    record->head.word = kind;
    record->cpu_ns = 0;
    record->pc = values[sizeof NUMBERS];
    record->known = 0;
    for (size_t index = 0; index < sizeof NUMBERS; index++) {
        record->registers[NUMBERS[index]] = values[index];
        record->known |= 1u << NUMBERS[index];
    }
    jd_lane_close(self, JD_LANE_STACKS);
}

void jd_copy_interrupted_stack(struct jd_thread *self, const ucontext_t *context, uint64_t cpu_ns, uint64_t ticks) {
    static const uint8_t BY_DWARF_NUMBER[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *registers = context->uc_mcontext.gregs;
    /* In an epilogue, the tables still point at registers that were saved just below the stack pointer. */
    uintptr_t from = (uintptr_t)registers[REG_RSP];
    if (from % (uintptr_t)getpagesize() >= RED_ZONE || is_proven(from - RED_ZONE))
        from -= RED_ZONE;
    struct jd_record_stack *record = open_with_stack(self, from, ticks);
    if (!record)
        return;
    record->cpu_ns = cpu_ns;
    record->pc = (uint64_t)registers[REG_RIP];
    record->known = (1u << sizeof BY_DWARF_NUMBER) - 1;
    for (size_t number = 0; number < sizeof BY_DWARF_NUMBER; number++)
        record->registers[number] = (uint64_t)registers[BY_DWARF_NUMBER[number]];
    jd_lane_close(self, JD_LANE_STACKS);
}
