#include "runtimes/hotspot/inprocess/walker.h"

#include <limits.h>
#include <pthread.h>

#include "inprocess/agent/runtimes/own_memory.h"
#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/memory.h"
#include "runtimes/hash.h"
#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/inprocess/tables.h"
#include "runtimes/hotspot/methods.h"

enum { CACHE_BITS = 12, CACHE_MS = 500, HANDLE_BYTES = 2048, DWARF_RBP = 6, DWARF_RSP = 7, DWARF_R13 = 13 };

_Static_assert(sizeof(struct jd_hotspot_layout) <= JD_MAX_LAYOUT_BYTES, "the recorder could not copy the layout");

struct jd_hotspot_layout jd_hotspot_layout;

/* The key under which each of the VM's threads keeps its own structure. */
static pthread_key_t thread_key;

/* glibc keeps the values of the first 32 keys in the structure that a pthread_t points to. */
static uint32_t find_in_handle(uintptr_t thread) {
    struct jd_tested_pages pages = {0};
    struct jd_memory memory = {.read = jd_read_own_memory, .context = &pages};
    for (uint32_t offset = 0; offset < HANDLE_BYTES; offset += sizeof(uint64_t))
        if (jd_memory_u64(&memory, (uintptr_t)pthread_self() + offset) == thread)
            return offset;
    return 0;
}

bool jd_hotspot_start_walker(const void *jni) {
    struct jd_hotspot_layout *layout = &jd_hotspot_layout;
    if (!jd_hotspot_read_layout(layout))
        return false;
    size_t thread_bytes = jd_hotspot_size_of("JavaThread");
    for (thread_key = 0; thread_key < PTHREAD_KEYS_MAX; thread_key++) {
        uintptr_t thread = (uintptr_t)pthread_getspecific(thread_key);
        uintptr_t offset = (uintptr_t)jni - thread;
        if (!offset || offset >= thread_bytes)
            continue;
        layout->jni_offset = (uint32_t)offset;
        layout->jni_functions = *(const uintptr_t *)jni;
        layout->handle_offset = find_in_handle(thread);
        RELEASE(layout->is_ready, true);
        return true;
    }
    return false;
}

/* ---- One walk ---- */

struct own_walk {
    struct jd_hotspot vm;
    struct jd_tested_pages pages;
    uint64_t sp;
    struct jd_runtime_frame *frames;
    uint32_t count, capacity;
    uint64_t ms;
};

/* The stack above the stack pointer and the code cache are never unmapped, and most reads go there. */
static bool stays_mapped(const struct own_walk *walk, uint64_t address, size_t size) {
    const struct jd_hotspot *vm = &walk->vm;
    if (walk->sp >= vm->stack_start && address >= walk->sp && address < vm->stack_end)
        return size <= vm->stack_end - address;
    for (const struct jd_hotspot_heap *heap = vm->heaps; heap < vm->heaps + JD_HOTSPOT_MAX_HEAPS; heap++)
        if (address >= heap->start && address < heap->end)
            return size <= heap->end - address;
    return false;
}

static bool read_memory(void *context, uint64_t address, void *to, size_t size) {
    struct own_walk *walk = context;
    if (!stays_mapped(walk, address, size))
        return jd_read_own_memory(&walk->pages, address, to, size);
    for (size_t at = 0; at < size; at++)
        ((unsigned char *)to)[at] = ((const volatile unsigned char *)(uintptr_t)address)[at];
    return true;
}

/* All threads share this with no lock: `check` mixes the key with the rest, so a torn entry matches nothing. */
static struct cached_frame {
    uint32_t function, line;
    uint32_t is_shown;
    uint32_t check;
} cache[1 << CACHE_BITS];

static uint32_t check_of(uint64_t key, const struct cached_frame *entry) {
    return (uint32_t)jd_hash_add(jd_hash_add(key + entry->is_shown, entry->function), entry->line);
}

static __attribute__((noinline)) bool look_up(struct jd_hotspot *vm, uint64_t method, uint64_t position,
                                              struct cached_frame *entry) {
    struct jd_hotspot_method found;
    if (!jd_hotspot_describe(vm, method, position, &found))
        return false;
    uint32_t function = found.name[0] ? jd_own_runtime.site(found.name, found.file, found.first_line) : 0;
    *entry = (struct cached_frame){function, found.line, .is_shown = found.name[0] != 0};
    return true;
}

static bool add_method(void *context, struct jd_hotspot *vm, uint64_t method, uint64_t position, uint64_t anchor) {
    struct own_walk *walk = context;
    /* An unloaded class's memory is used again, so entries expire: each at its own time, to spread the cost. */
    uint64_t hash = jd_hash_add(jd_hash_add(jd_process.pid, method), position);
    uint64_t key = jd_hash_add(hash, (walk->ms + hash % CACHE_MS) / CACHE_MS);
    struct cached_frame *shared = &cache[hash >> (64 - CACHE_BITS)];
    struct cached_frame entry = {LOAD(shared->function), LOAD(shared->line), LOAD(shared->is_shown),
                                 LOAD(shared->check)};
    if (entry.check != check_of(key, &entry)) {
        if (!look_up(vm, method, position, &entry))
            return false;
        STORE(shared->function, entry.function);
        STORE(shared->is_shown, entry.is_shown);
        STORE(shared->line, entry.line);
        STORE(shared->check, check_of(key, &entry));
    }
    if (!entry.is_shown)
        return true;
    if (walk->count == walk->capacity)
        return false;
    walk->frames[walk->count++] = (struct jd_runtime_frame){entry.function, .line = entry.line, .anchor = anchor};
    return true;
}

uint32_t jd_hotspot_walk_self(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    uintptr_t thread = ACQUIRE(jd_hotspot_layout.is_ready) ? (uintptr_t)pthread_getspecific(thread_key) : 0;
    if (!thread)
        return 0;
    const struct jd_record_stack *stack = jd_walked_stack();
    struct jd_hotspot_registers registers = {stack->pc, stack->registers[DWARF_RSP], stack->registers[DWARF_RBP],
                                             stack->registers[DWARF_R13]};
    struct own_walk walk = {.vm = {&jd_hotspot_layout, {.read = read_memory, .context = &walk}, .stack_end = 0},
                            .sp = registers.sp,
                            .frames = frames,
                            .capacity = capacity,
                            .ms = stack->head.ticks / (jd_ticks_per_ms() + 1)};
    if (!jd_hotspot_open(&walk.vm, thread))
        return 0;
    bool is_whole = jd_hotspot_walk(&walk.vm, thread, &registers, &(struct jd_hotspot_visitor){add_method, &walk});
    *cut = !is_whole && walk.count;
    return walk.count;
}
