#include "inprocess/writer/stacks.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inprocess/writer/registers.h"
#include "inprocess/writer/runtime.h"

enum { FOREIGN_STACK_BYTES = 16 << 10, DEEPEST_STACK_BYTES = 64 << 20 };

/* From here to the top, the thread's stack has been read in one piece, and so is safe to read directly. */
static THREAD_LOCAL uintptr_t verified_from;
/* Below here, the program may since have made a page unreadable. */
static THREAD_LOCAL uintptr_t unguarded_from;

static bool is_verified(uintptr_t from) {
    return verified_from && from >= verified_from && from >= unguarded_from;
}

void jd_note_unreadable(uintptr_t start, size_t size) {
    uintptr_t top = jd_thread.stack_top;
    if (start < top && start + size > unguarded_from && top - start < DEEPEST_STACK_BYTES)
        unguarded_from = start + size + (uintptr_t)getpagesize();
    SIGNAL_FENCE();
}

/* Not memcpy: a sanitizer's would object to the poisoned gaps in a stack. */
static void copy_bytes(void *to, const void *from, size_t size) {
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    /* Whole words will do, as a stack is aligned. Volatile keeps the compiler from making this a call to memcpy. */
    for (size_t word = 0; word < size / sizeof(uintptr_t); word++)
        ((uintptr_t *)to)[word] = ((const volatile uintptr_t *)from)[word];
#endif
}

/* Has the kernel compare a word, and then wake and move nobody. */
static bool is_readable(uintptr_t page) {
    long result = SYSTEM_CALL(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page, 0);
    return !result || result == -EAGAIN;
}

/* A thread may be on a coroutine's stack or a signal stack, of unknown size. The kernel stops at the first page
 * that cannot be read, where a plain copy would crash. */
static size_t copy_unverified(void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    long copied = SYSTEM_CALL(SYS_process_vm_readv, jd_thread.slot->tid, &local, 1, &remote, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied > 0 ? (size_t)copied : 0;
    /* Emulators and some containers lack that call. */
    size_t page = (size_t)getpagesize();
    size_t readable = page - from % page;
    while (readable < size && is_readable(from + readable))
        readable += page;
    size = size < readable ? size : readable;
    copy_bytes(to, (const void *)from, size);
    return size;
}

static struct jd_record_stack *open_with_stack(struct jd_thread *self, uintptr_t from, uint64_t ticks) {
    uintptr_t depth = self->stack_top - from;
    bool on_own_stack = from < self->stack_top && depth < DEEPEST_STACK_BYTES;
    size_t unknown_size = jd_process.hooks ? FOREIGN_STACK_BYTES : JD_STACK_MAX_BYTES; /* with no agent, all are */
    size_t size = !on_own_stack ? unknown_size : depth < JD_STACK_MAX_BYTES ? depth : JD_STACK_MAX_BYTES;
    size_t room = jd_runtime_frames_room();
    struct jd_record_stack *record =
        jd_ring_open(self, JD_RING_STACKS, JD_RECORD_STACK, sizeof *record + size + room, ticks);
    if (!record)
        return NULL;
    if (on_own_stack && is_verified(from)) {
        copy_bytes(record->bytes, (const void *)from, size);
    } else {
        size = copy_unverified(record->bytes, from, size);
        if (on_own_stack && size == depth)
            verified_from = from;
    }
    record->address = from;
    record->size = (uint32_t)size;
    jd_ring_trim(&record->head, jd_add_runtime_frames(record, room));
    return record;
}

void jd_copy_own_stack(struct jd_thread *self, enum jd_wait kind, uint64_t ticks) {
    uintptr_t values[sizeof OWN_NUMBERS + 1];
    READ_OWN_REGISTERS(values);
    struct jd_record_stack *record = open_with_stack(self, values[OWN_STACK_POINTER], ticks);
    if (!record)
        return;
    record->head.word = kind;
    record->cpu_ns = 0;
    record->pc = values[sizeof OWN_NUMBERS];
    record->known = 0;
    for (size_t index = 0; index < sizeof OWN_NUMBERS; index++) {
        record->registers[OWN_NUMBERS[index]] = values[index];
        record->known |= 1u << OWN_NUMBERS[index];
    }
    jd_ring_close(self, JD_RING_STACKS);
}

void jd_copy_interrupted_stack(struct jd_thread *self, const ucontext_t *context, uint64_t cpu_ns, uint64_t ticks) {
    /* In an epilogue, the tables still point at registers that were saved just below the stack pointer. */
    uintptr_t from = INTERRUPTED(context, STACK_POINTER);
    uintptr_t page = (uintptr_t)getpagesize();
    if ((from - RED_ZONE) / page == from / page || is_verified(from - RED_ZONE))
        from -= RED_ZONE;
    struct jd_record_stack *record = open_with_stack(self, from, ticks);
    if (!record)
        return;
    record->cpu_ns = cpu_ns;
    record->pc = INTERRUPTED_PC(context);
    record->known = UINT32_MAX >> (32 - INTERRUPTED_COUNT);
    for (size_t number = 0; number < INTERRUPTED_COUNT; number++)
        record->registers[number] = INTERRUPTED(context, number);
    jd_ring_close(self, JD_RING_STACKS);
}
