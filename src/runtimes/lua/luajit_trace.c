/* Tells which functions a compiled trace is in. A trace inlines its calls, and builds no frames for them. But for each
 * place where it may exit, it has a snapshot that says which frames to build. So the machine's program counter gives a
 * snapshot, the snapshot gives a bytecode address for each open call, and each address gives its function. */
#include "runtimes/lua/luajit.h"
#include "runtimes/lua/walk_parts.h"

enum { MOST_TRACES = 1 << 16, MOST_INSTRUCTIONS = 1 << 14 };

/* The list of traces lies between these offsets from the global state. */
enum { FIRST_LIST_OFFSET = 640, LIST_OFFSETS_BYTES = 1024 };

/* The interpreter saves two registers below its frame as it enters a trace. */
enum { ENTRY_BYTES = 16 };

/* The opcodes that start a Lua function come just before the one that starts a C function. */
enum { HEADER_OPCODES = 6 };

enum { SNAPSHOT_FRAME = 1 << 16, SNAPSHOT_CONTINUATION = 1 << 17, SNAPSHOT_SLOT_SHIFT = 24, LINK_TYPE_BITS = 3 };

struct snapshot {
    uint32_t map_offset;
    uint16_t reference, code_offset;
    uint8_t slots, top_slot, entries, exits;
};

/* The list's offset changes often, so it is known by what follows it: the first free number, and its capacity. */
static uint64_t find_trace(struct jd_lua_walk *walk, const struct jd_luajit_trace *running) {
    struct jd_lua_reader *reader = &walk->reader;
    const struct jd_luajit_width *width = reader->luajit->width;
    _Static_assert(LIST_OFFSETS_BYTES <= sizeof walk->window, "the window is too small");
    if (!jd_memory_copy(&reader->memory, running->global + FIRST_LIST_OFFSET, walk->window, LIST_OFFSETS_BYTES))
        return 0;
    for (size_t index = 0; index + 1 < LIST_OFFSETS_BYTES / sizeof *walk->window; index++) {
        uint64_t list = walk->window[index];
        uint32_t first_free = (uint32_t)walk->window[index + 1];
        uint64_t capacity = walk->window[index + 1] >> 32;
        if (capacity <= running->number || capacity > MOST_TRACES || first_free > capacity || list <= MOST_TRACES)
            continue;
        reader->memory.failed = false;
        uint64_t trace = jd_luajit_reference(reader, list + (uint64_t)running->number * width->reference_bytes);
        if (jd_luajit_has_type(reader, trace, JD_LUAJIT_TRACE) &&
            jd_memory_u16(&reader->memory, trace + width->trace.traceno) == running->number)
            return trace;
    }
    return 0;
}

/* The offset in the trace's machine code, where it is either running or has called a C function. */
static bool find_code_offset(struct jd_lua_walk *walk, uint64_t trace, uint64_t cframe, uint64_t *offset) {
    struct jd_memory *memory = &walk->reader.memory;
    __auto_type at = &walk->reader.luajit->width->trace;
    uint64_t start = jd_memory_u64(memory, trace + at->mcode);
    uint32_t size = jd_memory_u32(memory, trace + at->szmcode);
    uint64_t return_slot = cframe - ENTRY_BYTES - jd_memory_u16(memory, trace + at->spadjust) - sizeof(uint64_t);
    *offset = walk->thread.pc - start;
    if (*offset >= size && return_slot >= walk->thread.stack_pointer)
        *offset = jd_memory_u64(memory, return_slot) - 1 - start;
    return *offset < size;
}

/* The last snapshot that starts at or before the offset. `*map_end` is where the next one's entries start. */
static bool find_snapshot(struct jd_lua_reader *reader, uint64_t trace, uint64_t offset, struct snapshot *found,
                          uint32_t *map_end) {
    __auto_type at = &reader->luajit->width->trace;
    uint64_t snapshots = jd_memory_u64(&reader->memory, trace + at->snap);
    *map_end = jd_memory_u32(&reader->memory, trace + at->nsnapmap);
    if (!jd_memory_copy(&reader->memory, snapshots, found, sizeof *found) || found->code_offset)
        return false;
    for (uint32_t low = 1, high = jd_memory_u16(&reader->memory, trace + at->nsnap); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        struct snapshot snapshot;
        if (!jd_memory_copy(&reader->memory, snapshots + middle * sizeof snapshot, &snapshot, sizeof snapshot))
            return false;
        if (snapshot.code_offset <= offset) {
            *found = snapshot;
            low = middle + 1;
        } else {
            *map_end = snapshot.map_offset;
            high = middle;
        }
    }
    return true;
}

/* A function's instructions follow its prototype, and only the first of them is a header. */
static uint64_t prototype_around(struct jd_lua_walk *walk, uint64_t global, uint64_t instruction) {
    enum { BATCH_BYTES = 64 }; /* aligned, so that none crosses a page */
    struct jd_lua_reader *reader = &walk->reader;
    uint8_t c_header = jd_memory_u8(&reader->memory, global + reader->luajit->bc_cfunc_int);
    uint8_t batch[BATCH_BYTES];
    for (uint32_t count = 0; count < MOST_INSTRUCTIONS; count++, instruction -= JD_LUA_INSTRUCTION_BYTES) {
        uint64_t offset = instruction % BATCH_BYTES;
        if ((!count || offset == BATCH_BYTES - JD_LUA_INSTRUCTION_BYTES) &&
            !jd_memory_copy(&reader->memory, instruction - offset, batch, sizeof batch))
            return 0;
        if (batch[offset] < c_header && batch[offset] >= c_header - HEADER_OPCODES)
            return instruction - reader->luajit->width->prototype.size;
    }
    return 0;
}

/* `pc` points after the instruction, as a return address does. */
static bool add_call_at(struct jd_lua_walk *walk, const struct jd_luajit_trace *running, uint64_t pc) {
    struct jd_lua_call *call = jd_lua_next_call(walk, running->global, running->anchor);
    if (!call || pc % JD_LUA_INSTRUCTION_BYTES)
        return false;
    uint64_t prototype = prototype_around(walk, running->global, pc - JD_LUA_INSTRUCTION_BYTES);
    if (!prototype || !jd_luajit_read_prototype(&walk->reader, prototype, &call->function))
        return false;
    call->position = jd_lua_position(&call->function, pc);
    walk->count++;
    return call->position;
}

/* Each link of a frame is an entry, which refers to a constant of the trace. */
static bool add_wide_calls(struct jd_lua_walk *walk, const struct jd_luajit_trace *running, uint64_t trace,
                           uint64_t entries, uint32_t count) {
    struct jd_memory *memory = &walk->reader.memory;
    uint64_t constants = jd_memory_u64(memory, trace + JD_LUAJIT_WIDE.trace.ir);
    uint64_t pc = jd_memory_u64(memory, entries + count * sizeof(uint32_t)) >> 8;
    if (!add_call_at(walk, running, pc + JD_LUA_INSTRUCTION_BYTES))
        return false;
    while (count--) {
        uint32_t entry = jd_memory_u32(memory, entries + count * sizeof entry);
        if (!(entry & (SNAPSHOT_FRAME | SNAPSHOT_CONTINUATION)) || entry >> SNAPSHOT_SLOT_SHIFT <= 1)
            continue;
        uint64_t link = jd_memory_u64(memory, constants + ((uint16_t)entry + 1u) * sizeof link);
        if (!(link & LINK_TYPE_BITS) && !add_call_at(walk, running, link))
            return false;
    }
    return true;
}

/* The program counter and then the links follow the entries. */
static bool add_narrow_calls(struct jd_lua_walk *walk, const struct jd_luajit_trace *running, uint64_t links,
                             uint64_t end) {
    struct jd_memory *memory = &walk->reader.memory;
    if (end - links > JD_RUNTIME_MAX_FRAMES * sizeof(uint32_t) ||
        !add_call_at(walk, running, (uint64_t)jd_memory_u32(memory, links) + JD_LUA_INSTRUCTION_BYTES))
        return false;
    while ((links += sizeof(uint32_t)) < end) {
        uint32_t link = jd_memory_u32(memory, links);
        if (!(link & LINK_TYPE_BITS) && !add_call_at(walk, running, link))
            return false;
    }
    return true;
}

bool jd_luajit_add_inlined_calls(struct jd_lua_walk *walk, const struct jd_luajit_trace *running) {
    struct jd_lua_reader *reader = &walk->reader;
    const struct jd_luajit_width *width = reader->luajit->width;
    uint32_t count_before = walk->count;
    uint64_t trace = reader->luajit->locates_snapshots ? find_trace(walk, running) : 0;
    uint64_t offset = 0;
    struct snapshot snapshot;
    uint32_t map_end = 0;
    bool added = false;
    if (trace && find_code_offset(walk, trace, running->cframe, &offset) &&
        find_snapshot(reader, trace, offset, &snapshot, &map_end)) {
        uint64_t map = jd_memory_u64(&reader->memory, trace + width->trace.snap + sizeof map);
        uint64_t entries = map + snapshot.map_offset * sizeof(uint32_t);
        added = width == &JD_LUAJIT_WIDE
                    ? add_wide_calls(walk, running, trace, entries, snapshot.entries)
                    : add_narrow_calls(walk, running, entries + snapshot.entries * sizeof(uint32_t),
                                       map + map_end * sizeof(uint32_t));
    }
    if (!added) {
        walk->count = count_before;
        walk->cut = false;
    }
    reader->memory.failed = false;
    return added;
}
