#include "runtimes/hotspot/code.h"

enum { FREE_SEGMENT = 0xFF, MOST_HOPS = 1024, MOST_FRAME_WORDS = 1 << 16, MOST_SHIFT = 16, MOST_INLINED = 64 };

void jd_hotspot_open_heaps(struct jd_hotspot *vm) {
    for (size_t index = 0; index < JD_HOTSPOT_MAX_HEAPS && vm->layout->heaps[index]; index++) {
        uint64_t heap = vm->layout->heaps[index];
        uint64_t code = jd_hotspot_address(vm, heap, HEAP_MEMORY);
        struct jd_hotspot_heap found = {jd_hotspot_get(vm, code, SPACE_LOW), jd_hotspot_get(vm, code, SPACE_HIGH),
                                        jd_hotspot_get(vm, jd_hotspot_address(vm, heap, HEAP_SEGMENT_MAP), SPACE_LOW),
                                        (uint32_t)jd_hotspot_get(vm, heap, HEAP_SEGMENT_SHIFT)};
        if (!vm->memory.failed && found.shift <= MOST_SHIFT)
            vm->heaps[index] = found;
    }
}

static const struct jd_hotspot_heap *heap_of(const struct jd_hotspot *vm, uint64_t pc) {
    for (const struct jd_hotspot_heap *heap = vm->heaps; heap < vm->heaps + JD_HOTSPOT_MAX_HEAPS; heap++)
        if (pc >= heap->start && pc < heap->end)
            return heap;
    return NULL;
}

bool jd_hotspot_is_code(const struct jd_hotspot *vm, uint64_t pc) {
    return heap_of(vm, pc);
}

/* Some versions have a pointer where others have an offset from `base`. */
static uint64_t locate(struct jd_hotspot *vm, uint64_t blob, enum jd_hotspot_field field, uint64_t base) {
    return jd_hotspot_get(vm, blob, field) + (vm->layout->sizes[field] == sizeof(uint64_t) ? 0 : base);
}

bool jd_hotspot_find_blob(struct jd_hotspot *vm, uint64_t pc, struct jd_hotspot_blob *blob) {
    const struct jd_hotspot_heap *heap = heap_of(vm, pc);
    if (!heap)
        return false;
    uint64_t segment = (pc - heap->start) >> heap->shift;
    uint8_t distance;
    for (int hops = 0; (distance = jd_memory_u8(&vm->memory, heap->map + segment)); segment -= distance)
        if (distance == FREE_SEGMENT || distance > segment || ++hops == MOST_HOPS)
            return false;
    uint64_t block = heap->start + (segment << heap->shift);
    blob->address = block + vm->layout->block_bytes;
    blob->code = locate(vm, blob->address, BLOB_CODE, blob->address);
    uint64_t words = jd_hotspot_get(vm, blob->address, BLOB_FRAME_WORDS);
    blob->frame_bytes = words < MOST_FRAME_WORDS ? words * sizeof(uint64_t) : 0;
    return jd_hotspot_get(vm, block, BLOCK_IS_USED) && pc >= blob->code &&
           pc - blob->address <= jd_hotspot_get(vm, blob->address, BLOB_SIZE) && !vm->memory.failed;
}

bool jd_hotspot_blob_is(struct jd_hotspot *vm, const struct jd_hotspot_blob *blob, const char *prefix) {
    uint64_t name = jd_hotspot_get(vm, blob->address, BLOB_NAME);
    while (*prefix && jd_memory_u8(&vm->memory, name++) == (uint8_t)*prefix)
        prefix++;
    return !*prefix;
}

/* ---- Debug information: a sorted table of instructions, each with a chain of scopes from the innermost method out. */

struct debug_tables {
    uint64_t pcs, pc_count, scopes, methods;
};

/* Version 23 moved the tables out of the blob, and version 25 the list of methods too. */
static struct debug_tables find_tables(struct jd_hotspot *vm, uint64_t blob) {
    bool is_apart = jd_hotspot_has(vm, CODE_IMMUTABLE_DATA);
    uint64_t base = is_apart ? jd_hotspot_get(vm, blob, CODE_IMMUTABLE_DATA) : blob;
    struct debug_tables tables = {locate(vm, blob, CODE_PCS, base), .scopes = locate(vm, blob, CODE_SCOPES, base)};
    uint64_t pcs_end = is_apart ? tables.scopes : locate(vm, blob, CODE_DEPENDENCIES, base);
    if (pcs_end > tables.pcs && vm->layout->pc_bytes)
        tables.pc_count = (pcs_end - tables.pcs) / vm->layout->pc_bytes;
    if (jd_hotspot_has(vm, BLOB_MUTABLE_DATA))
        tables.methods = jd_hotspot_get(vm, blob, BLOB_MUTABLE_DATA) + jd_hotspot_get(vm, blob, BLOB_RELOCATIONS);
    else
        tables.methods = locate(vm, blob, CODE_METADATA, is_apart ? locate(vm, blob, BLOB_DATA, blob) : blob);
    return tables;
}

/* An entry describes the instructions that end at it. Returns its scope's offset, or 0 for none. */
static uint32_t find_scope(struct jd_hotspot *vm, const struct debug_tables *tables, uint64_t offset, bool is_exact) {
    uint64_t low = 0;
    for (uint64_t high = tables->pc_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if ((int32_t)jd_hotspot_get(vm, tables->pcs + middle * vm->layout->pc_bytes, PC_OFFSET) < (int64_t)offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t entry = tables->pcs + low * vm->layout->pc_bytes;
    if (low == tables->pc_count || (is_exact && jd_hotspot_get(vm, entry, PC_OFFSET) != offset))
        return 0;
    return (uint32_t)jd_hotspot_get(vm, entry, PC_SCOPE);
}

static uint32_t scope_of(struct jd_hotspot *vm, const struct debug_tables *tables, const struct jd_hotspot_blob *blob,
                         const struct jd_hotspot_frame *frame) {
    if (frame->is_interrupted)
        return find_scope(vm, tables, frame->pc + 1 - blob->code, false);
    uint32_t scope = find_scope(vm, tables, frame->pc - blob->code, true);
    if (scope)
        return scope;
    /* A frame that is to be deoptimized returns to a handler, and keeps its true return address in a slot. */
    uint64_t slot = jd_hotspot_get(vm, blob->address, CODE_ORIGINAL_PC);
    uint64_t original = slot < blob->frame_bytes ? jd_memory_u64(&vm->memory, frame->sp + slot) : 0;
    return original > blob->code ? find_scope(vm, tables, original - blob->code, true) : 0;
}

bool jd_hotspot_visit_compiled(struct jd_hotspot *vm, const struct jd_hotspot_blob *blob,
                               const struct jd_hotspot_frame *frame, const struct jd_hotspot_visitor *visitor,
                               uint64_t anchor) {
    uint32_t scope = 0;
    struct debug_tables tables = {0};
    if (jd_hotspot_blob_is(vm, blob, "nmethod")) {
        tables = find_tables(vm, blob->address);
        scope = scope_of(vm, &tables, blob, frame);
        /* A call that cannot stop at a safepoint, such as one to read the clock, has no entry of its own. */
        scope = scope ? scope : find_scope(vm, &tables, frame->pc - blob->code, false);
    } else if (!jd_hotspot_blob_is(vm, blob, "native nmethod")) {
        return true;
    }
    if (!scope) {
        uint64_t method = jd_hotspot_get(vm, blob->address, CODE_METHOD);
        return visitor->visit(visitor->context, vm, method, JD_HOTSPOT_NO_POSITION, anchor);
    }
    for (int depth = 0; scope && depth < MOST_INLINED; depth++) {
        uint64_t at = tables.scopes + scope;
        scope = jd_hotspot_unpack(vm, &at);
        uint64_t number = jd_hotspot_unpack(vm, &at); /* these two count from 1 */
        uint32_t index = jd_hotspot_unpack(vm, &at) - 1;
        uint64_t method = jd_memory_u64(&vm->memory, tables.methods + (number - 1) * sizeof(uint64_t));
        uint64_t position = index < JD_HOTSPOT_NO_POSITION ? index : JD_HOTSPOT_NO_POSITION;
        if (!visitor->visit(visitor->context, vm, method, position, anchor))
            return false;
    }
    return !scope;
}
