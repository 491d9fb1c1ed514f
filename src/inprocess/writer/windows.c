#include "inprocess/writer/windows.h"

#include "inprocess/writer/memory.h"
#include "inprocess/writer/runtime.h"

#if defined(__x86_64__) || defined(__i386__)

#include <asm/prctl.h>
#include <pthread.h>
#include <sys/auxv.h>

/* Wine keeps its own data for a thread in a part of the TEB that Windows has for GDI, in an order that changes. */
enum { IS_32BIT = sizeof(void *) == 4, WINE_DATA_OFFSET = IS_32BIT ? 0x1D4 : 0x2F0, WINE_DATA_WORDS = 40 };
enum { FRAME_ALIGNMENT = 64, FIRST_FRAME_REACH_BYTES = 32 << 10, HAS_FSGSBASE = 2 };

_Static_assert(sizeof(struct jd_block) + sizeof(struct jd_record_windows_stack) + JD_WINDOWS_STACK_BYTES <=
                   JD_MAX_BLOCK_BYTES,
               "the largest stack must fit in a block of the ring");

static THREAD_LOCAL struct jd_windows_thread own;
static bool has_windows_code;

#ifdef __x86_64__

static uintptr_t thread_pointer_offset; /* where a TEB has the C library's value for the base of fs; 0 if not known */
static bool can_write_base;

static uintptr_t find_teb(void) {
    uintptr_t base = 0;
    STORE(can_write_base, (getauxval(AT_HWCAP2) & HAS_FSGSBASE) != 0);
    if (LOAD(can_write_base))
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    else
        SYSTEM_CALL(SYS_arch_prctl, ARCH_GET_GS, &base);
    return base;
}

static void note_thread_pointer(const uintptr_t *data) {
    for (size_t index = WINE_DATA_WORDS; index--;)
        if (data[index] == pthread_self())
            STORE(thread_pointer_offset, WINE_DATA_OFFSET + index * sizeof *data);
}

static bool can_run_handler(uintptr_t teb) {
    return !*(const uint32_t *)(teb + JD_TEB64_WOW64_TEB) || (LOAD(thread_pointer_offset) && LOAD(can_write_base));
}

/* WoW64 loads a selector into fs, and the kernel leaves fs as it is for a signal's handler. */
__attribute__((no_stack_protector)) void jd_windows_run_handler(void (*handler)(int, siginfo_t *, void *), int number,
                                                                siginfo_t *information, void *context) {
    uint16_t selector;
    __asm__ volatile("mov %%fs, %0" : "=r"(selector));
    if (!selector || !LOAD(has_windows_code)) {
        handler(number, information, context);
        return;
    }
    if (!LOAD(thread_pointer_offset) || !LOAD(can_write_base))
        return;
    uintptr_t wanted, found;
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(wanted) : "r"(LOAD(thread_pointer_offset)));
    __asm__ volatile("rdfsbase %0\n wrfsbase %1" : "=&r"(found) : "r"(wanted) : "memory");
    handler(number, information, context);
    __asm__ volatile("wrfsbase %0" : : "r"(found) : "memory");
}

#else

static uint16_t library_selector; /* the C library's value for gs, which is the same in every thread */

static uintptr_t find_teb(void) {
    uint16_t selector;
    uintptr_t teb = 0;
    __asm__ volatile("mov %%fs, %0" : "=r"(selector));
    if (selector)
        __asm__ volatile("mov %%fs:0x18, %0" : "=r"(teb));
    return teb;
}

static void note_thread_pointer(const uintptr_t *data) {
    (void)data;
    uint16_t selector;
    __asm__ volatile("mov %%gs, %0" : "=r"(selector));
    STORE(library_selector, selector);
}

static bool can_run_handler(uintptr_t teb) {
    (void)teb;
    return true;
}

/* Windows leaves gs to the program, and some change it. The return from the signal restores the program's value. */
__attribute__((no_stack_protector)) void jd_windows_run_handler(void (*handler)(int, siginfo_t *, void *), int number,
                                                                siginfo_t *information, void *context) {
    if (ACQUIRE(has_windows_code))
        __asm__ volatile("mov %0, %%gs" : : "r"(LOAD(library_selector)) : "memory");
    handler(number, information, context);
}

#endif

/* The first frame is the nearest aligned address above the caller's stack pointer that Wine's data holds. A thread
 * starts with its creator's TEB, whose frame is further away. */
static uint32_t find_frame_offset(const uintptr_t *data) {
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    uintptr_t nearest = FIRST_FRAME_REACH_BYTES;
    uint32_t offset = 0;
    for (uint32_t index = 0; index < WINE_DATA_WORDS; index++) {
        if (data[index] % FRAME_ALIGNMENT == 0 && data[index] - sp < nearest) {
            nearest = data[index] - sp;
            offset = WINE_DATA_OFFSET + index * (uint32_t)sizeof *data;
        }
    }
    return offset;
}

static void publish(const struct jd_thread *self) {
    enum { TABLE_BYTES = JD_MAX_SLOTS * sizeof(struct jd_windows_thread) };
    uint32_t *offset = &jd_extension_of(jd_process.segment)->windows_threads;
    if (!ACQUIRE(*offset))
        SWAP_IF(*offset, 0, jd_take_from_pool(TABLE_BYTES, TABLE_BYTES));
    uint32_t start = ACQUIRE(*offset);
    if (start < JD_POOL_OFFSET || start > LOAD(jd_process.size) - TABLE_BYTES)
        return;
    struct jd_windows_thread *table = (struct jd_windows_thread *)((char *)jd_process.segment + start);
    struct jd_windows_thread *entry = &table[self->slot - jd_process.segment->slots];
    entry->teb = own.teb;
    entry->frame_offset = own.frame_offset;
    RELEASE(entry->thread, self->serial);
}

bool jd_windows_adopt_thread(struct jd_thread *self) {
    uintptr_t teb = self->runs_windows_code ? 0 : find_teb();
    if (!teb)
        return true;
    const uintptr_t *data = (const uintptr_t *)(teb + WINE_DATA_OFFSET);
    if (!LOAD(has_windows_code))
        note_thread_pointer(data);
    RELEASE(has_windows_code, true);
    own = (struct jd_windows_thread){teb, .frame_offset = find_frame_offset(data)};
    if (own.frame_offset)
        publish(self);
    SIGNAL_FENCE();
    self->runs_windows_code = own.frame_offset != 0;
    if (!can_run_handler(teb))
        return false;
    jd_own_runtime.adopt_thread(); /* it must sample itself, since perf copies one stack alone */
    return true;
}

static size_t copy_memory(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    return jd_copy_tested(to, (uintptr_t)address, size);
}

static bool read_memory(void *context, uint64_t address, void *to, size_t size) {
    enum { TEB_BYTES = IS_32BIT ? 0x1000 : 0x1838 };
    if (address - own.teb > TEB_BYTES - size)
        return copy_memory(context, address, to, size) == size;
    jd_copy_words(to, (uintptr_t)address, size);
    return true;
}

bool jd_windows_copy_stack(struct jd_thread *self, const struct jd_stack_part *start, enum jd_wait kind,
                           uint64_t cpu_ns, uint64_t ticks) {
    struct jd_windows_stack stack = {read_memory, .parts = {*start}};
    stack.parts->is_32bit = IS_32BIT;
    if (!jd_list_windows_stack(&stack, &own))
        return false;
    size_t size = sizeof(struct jd_record_windows_stack);
    for (uint32_t index = 0; index < stack.count; index++)
        size += jd_stack_part_bytes(&stack.parts[index]);
    struct jd_record_windows_stack *record = jd_ring_open(self, JD_RING_STACKS, JD_RECORD_WINDOWS_STACK, size, ticks);
    if (!record)
        return true;
    record->head.word = kind;
    record->cpu_ns = cpu_ns;
    jd_ring_trim(&record->head, sizeof *record + jd_copy_windows_stack(&stack, copy_memory, record->parts));
    jd_ring_close(self, JD_RING_STACKS);
    return true;
}

#else

bool jd_windows_adopt_thread(struct jd_thread *self) {
    (void)self;
    return true;
}

bool jd_windows_copy_stack(struct jd_thread *self, const struct jd_stack_part *start, enum jd_wait kind,
                           uint64_t cpu_ns, uint64_t ticks) {
    (void)self, (void)start, (void)kind, (void)cpu_ns, (void)ticks;
    return false;
}

void jd_windows_run_handler(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *information,
                            void *context) {
    handler(number, information, context);
}

#endif
