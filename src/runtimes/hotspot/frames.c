/* Goal: a thread's Java frames at any instruction, with no help from the VM and no frame pointers in compiled code.
 *
 * Method: the stack is a series of runs of Java frames, each ending at an entry frame, where native code called Java.
 * An interpreted frame links to its caller, and a compiled one has its size in its blob. A thread that has left Java
 * says where, in its frame anchor, and each entry frame leads to the anchor of the run before.
 *
 * A thread that is running Java may be halfway through making a frame, or in a stub or a native helper with no anchor.
 * Then several places could be its innermost frame. They are tried in order, and the first is taken from which the
 * frames lead to an entry frame. AsyncGetCallTrace was rejected: it needs an id made for every method, and can crash.
 */
#include "runtimes/hotspot/frames.h"

enum { WORD = sizeof(uint64_t), IN_JAVA = 8, LEAVING_JAVA = 9 };
enum { MOST_FRAMES = JD_RUNTIME_MAX_FRAMES + 32, MOST_NATIVE_FRAMES = 32, MOST_SCANNED_WORDS = 256, MOST_RUNS = 64 };

/* Slots of an interpreted frame, in words from its frame pointer. */
enum { SLOT_RETURN = 1, SLOT_CALLERS_SP = -1, SLOT_METHOD = -3, SLOT_BYTECODE = -8, SLOT_BYTECODE_IN_8 = -7 };

enum { POP_RBP = 0x5D, RETURN = 0xC3, CALL = 0xE8, CALL_INDIRECT = 0xFF, LONGEST_EPILOGUE = 14 };

bool jd_hotspot_open(struct jd_hotspot *vm, uint64_t thread) {
    if (jd_memory_u64(&vm->memory, thread + vm->layout->jni_offset) != vm->layout->jni_functions)
        return false;
    uint64_t end = jd_hotspot_get(vm, thread, THREAD_STACK_BASE);
    uint64_t size = jd_hotspot_get(vm, thread, THREAD_STACK_SIZE);
    if (vm->memory.failed || size > end)
        return false;
    vm->stack_start = end - size;
    vm->stack_end = end;
    jd_hotspot_open_heaps(vm);
    return !vm->memory.failed;
}

static bool is_in_stack(const struct jd_hotspot *vm, uint64_t address) {
    return address >= vm->stack_start && address < vm->stack_end && address % WORD == 0;
}

/* Gives 0 outside the stack, so that a wrong guess does not fail the whole walk. */
static uint64_t slot(struct jd_hotspot *vm, uint64_t base, int64_t words) {
    uint64_t address = base + (uint64_t)(words * WORD);
    return is_in_stack(vm, address) ? jd_memory_u64(&vm->memory, address) : 0;
}

static bool is_interpreted(const struct jd_hotspot *vm, uint64_t pc) {
    return pc >= vm->layout->interpreter_start && pc < vm->layout->interpreter_end;
}

static int64_t bytecode_slot(const struct jd_hotspot *vm) {
    return vm->layout->version == 8 ? SLOT_BYTECODE_IN_8 : SLOT_BYTECODE;
}

/* ---- From a frame to its caller ---- */

/* Fills in `blob` for a frame that is not interpreted. Returns false, with `frame` unchanged, if there is no caller. */
static bool step(struct jd_hotspot *vm, struct jd_hotspot_frame *frame, struct jd_hotspot_blob *blob) {
    struct jd_hotspot_frame caller = {0};
    if (is_interpreted(vm, frame->pc)) {
        if (frame->fp < frame->sp)
            return false;
        caller.pc = slot(vm, frame->fp, SLOT_RETURN);
        caller.sp = slot(vm, frame->fp, SLOT_CALLERS_SP);
        caller.fp = slot(vm, frame->fp, 0);
    } else if (jd_hotspot_find_blob(vm, frame->pc, blob)) {
        caller.sp = frame->sp + blob->frame_bytes;
        caller.pc = slot(vm, caller.sp, -1);
        caller.fp = slot(vm, caller.sp, -2);
    }
    if (caller.sp <= frame->sp || !is_in_stack(vm, caller.sp) || !jd_hotspot_is_code(vm, caller.pc))
        return false;
    *frame = caller;
    return true;
}

static uint64_t wrapper_of(struct jd_hotspot *vm, const struct jd_hotspot_frame *entry) {
    uint64_t wrapper = slot(vm, entry->fp, vm->layout->wrapper_slot);
    return entry->fp >= entry->sp && wrapper > entry->fp && is_in_stack(vm, wrapper) ? wrapper : 0;
}

/* The callers of a virtual thread's frames may be in the heap, and those of an upcall are known only to its stub. */
static bool ends_walk(struct jd_hotspot *vm, uint64_t pc) {
    struct jd_hotspot_blob blob;
    return jd_hotspot_find_blob(vm, pc, &blob) && (jd_hotspot_blob_is(vm, &blob, "StubRoutines (continuation") ||
                                                   jd_hotspot_blob_is(vm, &blob, "upcall_stub"));
}

/* Follows a run of frames. Returns the anchor for its methods, or 0 if the frames lead nowhere. */
static uint64_t follow(struct jd_hotspot *vm, struct jd_hotspot_frame frame) {
    struct jd_hotspot_blob blob;
    for (int count = 0; count < MOST_FRAMES; count++) {
        if (frame.pc == vm->layout->entry_return)
            return wrapper_of(vm, &frame) ? frame.fp + 2 * (uint64_t)WORD + JD_ANCHOR_AT_ENTRY : 0;
        if (step(vm, &frame, &blob))
            continue;
        if (count && ends_walk(vm, frame.pc))
            break;
        return 0;
    }
    return frame.sp + JD_ANCHOR_AT_ENTRY;
}

/* ---- Finding the innermost frame ---- */

static bool from_anchor(struct jd_hotspot *vm, uint64_t anchor, struct jd_hotspot_frame *frame) {
    *frame = (struct jd_hotspot_frame){jd_hotspot_get(vm, anchor, ANCHOR_PC), jd_hotspot_get(vm, anchor, ANCHOR_SP),
                                       .fp = jd_hotspot_get(vm, anchor, ANCHOR_FP)};
    frame->pc = frame->pc ? frame->pc : slot(vm, frame->sp, -1);
    return frame->sp;
}

static uint8_t code_byte(struct jd_hotspot *vm, uint64_t address) {
    return jd_hotspot_is_code(vm, address) ? jd_memory_u8(&vm->memory, address) : 0;
}

/* The interpreter pushes its return addresses itself. */
static bool is_return_address(struct jd_hotspot *vm, uint64_t pc) {
    return is_interpreted(vm, pc) || code_byte(vm, pc - 5) == CALL || code_byte(vm, pc - 2) == CALL_INDIRECT ||
           code_byte(vm, pc - 3) == CALL_INDIRECT;
}

/* Tries the frame that the word at `address` would return to. */
static bool try_return(struct jd_hotspot *vm, uint64_t address, uint64_t fp, struct jd_hotspot_frame *frame) {
    *frame = (struct jd_hotspot_frame){slot(vm, address, 0), address + WORD, fp, .is_interrupted = false};
    return is_return_address(vm, frame->pc) && follow(vm, *frame);
}

/* A stub pushes what it needs, so the first word that works is its return address. */
static bool scan(struct jd_hotspot *vm, const struct jd_hotspot_registers *at, struct jd_hotspot_frame *frame) {
    for (uint64_t address = at->sp; address < at->sp + MOST_SCANNED_WORDS * (uint64_t)WORD; address += WORD) {
        bool has_frame = address - WORD == at->fp;
        if (try_return(vm, address, has_frame ? slot(vm, at->fp, 0) : at->fp, frame))
            return true;
    }
    return false;
}

/* Slots of the kernel's ucontext_t, in words. */
enum { CONTEXT_FLAGS, CONTEXT_LINK, CONTEXT_R13 = 10, CONTEXT_RBP = 15, CONTEXT_RSP = 20, CONTEXT_RIP, MOST_FLAGS = 7 };

static bool take_context(struct jd_hotspot *vm, uint64_t context, struct jd_hotspot_registers *at) {
    struct jd_hotspot_registers saved = {slot(vm, context, CONTEXT_RIP), slot(vm, context, CONTEXT_RSP),
                                         slot(vm, context, CONTEXT_RBP), slot(vm, context, CONTEXT_R13)};
    bool is_context = jd_hotspot_is_code(vm, saved.pc) && saved.sp > context && is_in_stack(vm, saved.sp) &&
                      slot(vm, context, CONTEXT_FLAGS) <= MOST_FLAGS && !slot(vm, context, CONTEXT_LINK);
    if (is_context)
        *at = saved;
    return is_context;
}

/* Java code checks for null, overflow and safepoints by faulting. In the fault's handler, `at` becomes the fault's. */
static void leave_handler(struct jd_hotspot *vm, struct jd_hotspot_registers *at) {
    for (uint64_t words = 0; words < 3; words++)
        if (take_context(vm, at->sp + words * WORD, at))
            return;
    uint64_t fp = at->fp;
    for (int count = 0; count < MOST_NATIVE_FRAMES && fp >= at->sp; count++, fp = slot(vm, fp, 0))
        if (jd_hotspot_is_code(vm, slot(vm, fp, SLOT_RETURN)) || take_context(vm, fp + 2 * (uint64_t)WORD, at))
            return;
}

/* libjvm keeps frame pointers. They come before a scan, since a native frame may hold stale return addresses. */
static bool leave_native(struct jd_hotspot *vm, const struct jd_hotspot_registers *at, struct jd_hotspot_frame *frame) {
    if (try_return(vm, at->sp, at->fp, frame) || try_return(vm, at->sp + WORD, slot(vm, at->sp, 0), frame))
        return true;
    uint64_t fp = at->fp;
    for (int count = 0; count < MOST_NATIVE_FRAMES && fp >= at->sp; count++, fp = slot(vm, fp, 0)) {
        if (!jd_hotspot_is_code(vm, slot(vm, fp, SLOT_RETURN)))
            continue;
        struct jd_hotspot_registers caller = {0, fp + WORD, slot(vm, fp, 0), .r13 = 0};
        return scan(vm, &caller, frame);
    }
    return scan(vm, at, frame);
}

/* Whether rbp has been popped, which leaves only a poll for a safepoint and the return. */
static bool has_left_frame(struct jd_hotspot *vm, uint64_t pc) {
    for (uint64_t back = 1; back <= LONGEST_EPILOGUE && code_byte(vm, pc - back) != RETURN; back++) {
        /* It follows an addition to rsp, of one byte or of four. */
        if (code_byte(vm, pc - back) == POP_RBP &&
            (code_byte(vm, pc - back - 2) == 0xC4 || code_byte(vm, pc - back - 5) == 0xC4))
            return true;
    }
    return code_byte(vm, pc) == RETURN;
}

/* If the blob's own frame is not whole, `frame` becomes its caller's. */
static bool leave_blob(struct jd_hotspot *vm, const struct jd_hotspot_blob *blob, const struct jd_hotspot_registers *at,
                       struct jd_hotspot_frame *frame) {
    int16_t complete = (int16_t)jd_hotspot_get(vm, blob->address, BLOB_FRAME_COMPLETE);
    bool looks_whole =
        (int64_t)(at->pc - blob->code) >= complete && code_byte(vm, at->pc) != POP_RBP && !has_left_frame(vm, at->pc);
    if (blob->frame_bytes && looks_whole && follow(vm, *frame))
        return true;
    if (try_return(vm, at->sp, at->fp, frame) || try_return(vm, at->sp + WORD, slot(vm, at->sp, 0), frame))
        return true;
    return blob->frame_bytes ? try_return(vm, at->sp + blob->frame_bytes - WORD, at->fp, frame) ||
                                   try_return(vm, at->sp + blob->frame_bytes - WORD,
                                              slot(vm, at->sp + blob->frame_bytes, -2), frame) ||
                                   try_return(vm, at->fp + WORD, slot(vm, at->fp, 0), frame)
                             : scan(vm, at, frame);
}

/* A frame that is still being pushed has no method yet, so its time goes to its caller. */
static bool leave_interpreter(struct jd_hotspot *vm, const struct jd_hotspot_registers *at,
                              struct jd_hotspot_frame *frame) {
    if (at->fp >= at->sp && at->sp > at->fp + (uint64_t)(bytecode_slot(vm) * WORD))
        *frame = (struct jd_hotspot_frame){slot(vm, at->fp, SLOT_RETURN),
                                           at->sp == at->fp ? at->r13 : slot(vm, at->fp, SLOT_CALLERS_SP),
                                           .fp = slot(vm, at->fp, 0)};
    return follow(vm, *frame) || scan(vm, at, frame);
}

/* `leaf` is the blob that was interrupted, if its own frame is not the one that was found. */
static bool find_innermost(struct jd_hotspot *vm, struct jd_hotspot_registers *at, struct jd_hotspot_frame *frame,
                           struct jd_hotspot_blob *leaf) {
    if (!jd_hotspot_is_code(vm, at->pc))
        leave_handler(vm, at);
    *frame = (struct jd_hotspot_frame){at->pc, at->sp, at->fp, .is_interrupted = true};
    struct jd_hotspot_blob blob;
    if (is_interpreted(vm, at->pc))
        return leave_interpreter(vm, at, frame);
    if (!jd_hotspot_find_blob(vm, at->pc, &blob))
        return leave_native(vm, at, frame);
    if (!leave_blob(vm, &blob, at, frame))
        return false;
    if (!frame->is_interrupted)
        *leaf = blob;
    return true;
}

/* ---- Visiting ---- */

/* The interpreter saves its position only when it calls. A method's code is shorter than JD_HOTSPOT_NO_POSITION. */
static uint64_t position_of(struct jd_hotspot *vm, const struct jd_hotspot_frame *frame, uint64_t r13) {
    uint64_t saved = slot(vm, frame->fp, bytecode_slot(vm));
    bool is_near = r13 - saved + JD_HOTSPOT_NO_POSITION < 2 * (uint64_t)JD_HOTSPOT_NO_POSITION;
    uint64_t position = frame->is_interrupted && is_near ? r13 : saved;
    return position > JD_HOTSPOT_NO_POSITION ? position : JD_HOTSPOT_NO_POSITION;
}

/* Returns whether the run's entry frame was reached, which `frame` then is. */
static bool visit_run(struct jd_hotspot *vm, struct jd_hotspot_frame *frame, uint64_t r13,
                      const struct jd_hotspot_visitor *visitor, uint64_t anchor) {
    for (int count = 0; count < MOST_FRAMES && frame->pc != vm->layout->entry_return; count++) {
        struct jd_hotspot_frame callee = *frame;
        struct jd_hotspot_blob blob = {0};
        if (!step(vm, frame, &blob))
            return false;
        if (blob.address ? !jd_hotspot_visit_compiled(vm, &blob, &callee, visitor, anchor)
                         : !visitor->visit(visitor->context, vm, slot(vm, callee.fp, SLOT_METHOD),
                                           position_of(vm, &callee, r13), anchor))
            return false;
    }
    return frame->pc == vm->layout->entry_return;
}

bool jd_hotspot_walk(struct jd_hotspot *vm, uint64_t thread, const struct jd_hotspot_registers *registers,
                     const struct jd_hotspot_visitor *visitor) {
    struct jd_hotspot_frame frame;
    struct jd_hotspot_blob leaf = {0};
    struct jd_hotspot_registers at = registers ? *registers : (struct jd_hotspot_registers){0};
    if (!from_anchor(vm, jd_hotspot_address(vm, thread, THREAD_ANCHOR), &frame) || !follow(vm, frame)) {
        uint64_t state = jd_hotspot_get(vm, thread, THREAD_STATE);
        if (!registers || (state != IN_JAVA && state != LEAVING_JAVA) || !find_innermost(vm, &at, &frame, &leaf))
            return true;
    }
    for (int run = 0; run < MOST_RUNS; run++) {
        uint64_t anchor = follow(vm, frame);
        if (!anchor)
            return false;
        if (!run && leaf.address) {
            struct jd_hotspot_frame interrupted = {at.pc, .is_interrupted = true};
            if (!jd_hotspot_visit_compiled(vm, &leaf, &interrupted, visitor, anchor))
                return false;
        }
        if (!visit_run(vm, &frame, at.r13, visitor, anchor))
            return false;
        if (!from_anchor(vm, jd_hotspot_address(vm, wrapper_of(vm, &frame), WRAPPER_ANCHOR), &frame))
            return !vm->memory.failed;
    }
    return false;
}
