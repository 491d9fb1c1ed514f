#include "runtimes/cpython/frames.h"

enum { INSTRUCTION_BYTES = 2, REFERENCE_TAG_BITS = 3 };
enum { MOST_SKIPPED = 512, MOST_THREADS = 4096, MOST_TABLE_BYTES = 256 << 10 };

/* The forms of an entry in a table of locations, which CPython's Objects/locations.md describes. */
enum { SAME_LINE_BELOW = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15, ENTRY_START = 0x80 };

struct jd_python_walk jd_python_walk_start(struct jd_python_memory *memory, uint64_t thread) {
    const struct jd_python_layout *layout = memory->layout;
    uint64_t first = jd_python_pointer(memory, thread + layout->thread_frame);
    if (layout->minor_version >= 13)
        return (struct jd_python_walk){memory, .frame = first};
    return (struct jd_python_walk){memory, jd_python_pointer(memory, first + layout->call_frame), .call = first};
}

static bool is_marked(struct jd_python_memory *memory, uint64_t frame) {
    return frame && jd_python_read(memory, frame + memory->layout->frame_mark, 1) == memory->layout->entry_mark;
}

/* Moves to the caller. Returns the anchor if that was C, and otherwise 0. */
static uint64_t step_out(struct jd_python_walk *walk) {
    const struct jd_python_layout *layout = walk->memory->layout;
    uint64_t left = walk->frame;
    walk->frame = jd_python_pointer(walk->memory, left + layout->frame_previous);
    if (layout->minor_version >= 12)
        return is_marked(walk->memory, walk->frame) ? walk->frame : 0;
    if (!is_marked(walk->memory, left))
        return 0;
    uint64_t call = walk->call;
    walk->call = jd_python_pointer(walk->memory, call + layout->call_previous);
    return call;
}

/* From 3.14 the lowest bits of the reference say whether the frame owns the object. */
static uint64_t code_of(struct jd_python_memory *memory, uint64_t frame) {
    return jd_python_pointer(memory, frame + memory->layout->frame_code) & ~(uint64_t)REFERENCE_TAG_BITS;
}

/* The interpreter has frames of its own: one for each call from C, and from 3.13 one under an inlined __init__. */
static bool is_own(struct jd_python_memory *memory, uint64_t frame) {
    const struct jd_python_layout *layout = memory->layout;
    if (layout->minor_version < 12)
        return false;
    if (is_marked(memory, frame))
        return true;
    uint64_t code = code_of(memory, frame);
    return jd_python_has_type(memory, code, layout->code_type) &&
           jd_python_read(memory, code + layout->code_first_traceable, 4) >=
               jd_python_pointer(memory, code + layout->object_size);
}

bool jd_python_walk_is_over(struct jd_python_walk *walk) {
    while (walk->frame && is_own(walk->memory, walk->frame) && walk->skipped++ < MOST_SKIPPED)
        step_out(walk);
    return !walk->frame && !walk->memory->failed;
}

bool jd_python_walk_next(struct jd_python_walk *walk, struct jd_python_frame *frame) {
    struct jd_python_memory *memory = walk->memory;
    const struct jd_python_layout *layout = memory->layout;
    if (jd_python_walk_is_over(walk))
        return false;
    uint64_t code = code_of(memory, walk->frame);
    if (!jd_python_has_type(memory, code, layout->code_type))
        return false;
    /* Before its first instruction, a frame points just short of them. */
    uint64_t next = jd_python_pointer(memory, walk->frame + layout->frame_instruction) + INSTRUCTION_BYTES;
    uint64_t count = (next - code - layout->code_instructions) / INSTRUCTION_BYTES;
    if (count > jd_python_pointer(memory, code + layout->object_size))
        return false;
    frame->code = code;
    frame->instruction = count ? (uint32_t)count - 1 : 0;
    frame->name = jd_python_pointer(memory, code + layout->code_name);
    frame->file = jd_python_pointer(memory, code + layout->code_file);
    frame->lines = jd_python_pointer(memory, code + layout->code_lines);
    frame->first_line = (uint32_t)jd_python_read(memory, code + layout->code_first_line, 4);
    frame->anchor = step_out(walk);
    return !memory->failed;
}

/* Six bits a byte, the lowest first, and then the lowest bit of all is the sign. */
static uint32_t read_change(struct jd_python_memory *memory, uint64_t address) {
    uint32_t value = 0;
    for (uint32_t shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
        byte = (uint32_t)jd_python_read(memory, address++, 1);
        value |= (byte & 0x3F) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

uint32_t jd_python_line(struct jd_python_memory *memory, const struct jd_python_frame *frame) {
    const struct jd_python_layout *layout = memory->layout;
    if (!jd_python_has_type(memory, frame->lines, layout->bytes_type))
        return 0;
    uint64_t table = frame->lines + layout->bytes_data;
    uint64_t size = jd_python_pointer(memory, frame->lines + layout->object_size);
    uint32_t line = frame->first_line;
    uint32_t covered = 0;
    for (uint32_t at = 0; at < size && at < MOST_TABLE_BYTES && !memory->failed; at++) {
        uint32_t byte = (uint32_t)jd_python_read(memory, table + at, 1);
        if (!(byte & ENTRY_START))
            continue;
        uint32_t form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += read_change(memory, table + at + 1);
        else if (form > SAME_LINE_BELOW && form < NO_COLUMNS)
            line += form - SAME_LINE_BELOW;
        covered += (byte & 7) + 1;
        if (covered > frame->instruction)
            return form == NO_LOCATION || line > INT32_MAX ? 0 : line;
    }
    return 0;
}

uint64_t jd_python_find_thread(struct jd_python_memory *memory, uint64_t handle) {
    const struct jd_python_layout *layout = memory->layout;
    uint64_t thread = jd_python_pointer(memory, layout->first_thread);
    uint64_t found = 0;
    /* The newest comes first, and bears its parent's handle until it has started. So the last that fits is taken. */
    for (uint32_t count = 0; thread && count < MOST_THREADS; count++) {
        found = jd_python_pointer(memory, thread + layout->thread_handle) == handle ? thread : found;
        thread = jd_python_pointer(memory, thread + layout->thread_next);
    }
    return memory->failed ? 0 : found;
}

uint64_t jd_python_lock_holder(struct jd_python_memory *memory) {
    const struct jd_python_layout *layout = memory->layout;
    if (jd_python_read(memory, layout->lock_is_held, 4) != 1)
        return 0;
    return jd_python_pointer(memory, jd_python_pointer(memory, layout->lock_holder) + layout->thread_handle);
}
