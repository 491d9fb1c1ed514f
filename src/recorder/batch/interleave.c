#include "recorder/batch/interleave.h"

#include "recorder/symbols/jit/perf_map.h"

/* Two frames further apart than this are on different stacks. */
enum { LARGEST_FRAME_BYTES = 8 << 20 };

/* A script's frame has this for its binary, and its location for its address. */
static const struct binary SCRIPT = {.fd = -1};

const struct location *script_location_at(const struct code_address *frame) {
    return frame->binary == &SCRIPT ? (const struct location *)(uintptr_t)frame->address : NULL;
}

struct code_address script_frame_address(const struct location *location) {
    return (struct code_address){&SCRIPT, (uintptr_t)location};
}

static bool is_interpreters(const struct script_stack *script, const struct code_address *frame) {
    for (size_t index = 0; frame->binary && index < COUNT_OF(script->interpreters); index++)
        if (script->interpreters[index] == frame->binary)
            return true;
    return false;
}

/* For a frame with no anchor: the last native frame before the interpreter was entered, if that can be told. */
static uint32_t place_of_entry(const struct raw_stack *native, const struct script_stack *script, uint32_t from) {
    uint32_t place = from;
    while (place < native->depth && !is_interpreters(script, &native->frames[place]))
        place++;
    return place < native->depth ? place : from;
}

/* The native frame that holds the anchor, from `from` outwards. */
static uint32_t place_of(const struct raw_stack *native, const uint64_t *pointers, uint32_t from, uint64_t anchor) {
    for (uint32_t place = from; place + 1 < native->depth; place++)
        if (anchor >= pointers[place] && anchor < pointers[place + 1] &&
            pointers[place + 1] - pointers[place] <= LARGEST_FRAME_BYTES)
            return place;
    /* Else it is beyond the copy, or on the C stack of a coroutine's resumer; unless its call has just returned. */
    if (from >= native->depth || (!from && anchor < pointers[native->depth - 1]))
        return from;
    return native->whole ? native->depth - 1 : native->depth;
}

static bool is_c_librarys(const struct code_address *frame) {
    static const char *const NAMES[] = {"libc.so.", "libm.so.", "ld-linux", "[vdso]", "libjudder-agent."};
    const char *path = frame->binary && frame->binary->path ? frame->binary->path : "";
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (size_t index = 0; index < COUNT_OF(NAMES); index++)
        if (!strncmp(name, NAMES[index], strlen(NAMES[index])))
            return true;
    return false;
}

/* How many of the innermost frames are the C library's, at work for the interpreter. */
static uint32_t count_interpreters_helpers(const struct raw_stack *native, const struct script_stack *script) {
    uint32_t count = 0;
    while (count < native->depth && is_c_librarys(&native->frames[count]))
        count++;
    return count < native->depth && is_interpreters(script, &native->frames[count]) ? count : 0;
}

static uint32_t place_of_rough(const struct raw_stack *native, const uint64_t *pointers,
                               const struct script_stack *script, uint32_t from, uint64_t anchor) {
    uint32_t callee = from;
    while (anchor & JD_ANCHOR_CALLS_OUT && callee < native->depth &&
           (is_interpreters(script, &native->frames[callee]) || is_c_librarys(&native->frames[callee])))
        callee++;
    /* The callee has no frame while it is about to start, or has just returned. */
    const uint32_t starts[] = {callee, from};
    for (size_t index = 0; index < COUNT_OF(starts); index++)
        for (uint32_t place = starts[index]; place < native->depth; place++)
            if (is_interpreters(script, &native->frames[place]))
                return place;
    return place_of(native, pointers, from, JD_ANCHOR_ADDRESS(anchor));
}

/* Where an interpreter keeps frame pointers, the unwinder lists its JIT code, for which the script's frames stand. */
static bool is_left_out(const struct raw_stack *native, const struct script_stack *script, uint32_t place) {
    const struct code_address *frame = &native->frames[place];
    bool is_jit_code = frame->binary && frame->binary->kind == &JIT_CODE && place + 1 < native->depth;
    return is_interpreters(script, is_jit_code ? frame + 1 : frame);
}

static void add(struct raw_stack *result, struct code_address frame) {
    if (result->depth < INTERLEAVED_MAX_FRAMES)
        result->frames[result->depth++] = frame;
    else
        result->whole = false;
}

static uint64_t anchor_of(const struct script_stack *script, uint32_t index) {
    while (index + 1 < script->count && !script->frames[index].anchor)
        index++;
    return script->frames[index].anchor;
}

void interleave(const struct raw_stack *native, const uint64_t *stack_pointers, const struct script_stack *script,
                struct raw_stack *result) {
    result->depth = 0;
    result->whole = native->whole && !script->cut;
    uint32_t next = script->owns_c_library ? count_interpreters_helpers(native, script) : 0;
    for (uint32_t index = 0; index < script->count; index++) {
        uint64_t anchor = anchor_of(script, index);
        uint32_t place = anchor & JD_ANCHOR_IS_ROUGH ? place_of_rough(native, stack_pointers, script, next, anchor)
                         : anchor                    ? place_of(native, stack_pointers, next, anchor)
                                                     : place_of_entry(native, script, next);
        for (; next < place; next++)
            if (!is_left_out(native, script, next))
                add(result, native->frames[next]);
        add(result, script_frame_address(script->frames[index].location));
    }
    /* The root stays even if it is the interpreter's, since the stack symbolizer takes the last frame for that. */
    for (; next < native->depth && !script->cut; next++)
        if (!is_interpreters(script, &native->frames[next]) || (native->whole && next + 1 == native->depth))
            add(result, native->frames[next]);
}
