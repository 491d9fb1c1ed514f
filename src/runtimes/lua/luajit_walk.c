/* Each entry to LuaJIT's interpreter makes a frame on the C stack, a cframe, which holds the state. The state points at
 * its innermost cframe.
 *
 * The hard part is the base of the innermost Lua frame. The state has it while a C function runs, and the global state
 * while a trace runs. The interpreter keeps it in a register, and moves it to another, or to the state, around the
 * helpers that it calls. So each place is tried in turn, and a base is believed only if every link from there on
 * returns into the function of the frame below. */
#include "runtimes/lua/luajit.h"
#include "runtimes/lua/walk_parts.h"

/* By their DWARF numbers: rdx, rbx and rbp. */
enum { BASE_REGISTER = 1, PC_REGISTER = 3, SPARE_REGISTER = 6 };
enum { SAVED_REGISTERS = 6 };

enum { CFRAME_PREVIOUS = 32, CFRAME_BYTES = 80, CFRAME_ALIGNMENT = 16, CFRAME_FLAGS = 3, MOST_CFRAMES = 256 };
enum { VM_INTERPRETING = -1, VM_IN_C = -2, VM_COLLECTING = -3, VM_EXITING_TRACE = -4 }; /* below these, compiling */

/* The lowest bits of a link. The rest is a return address after a Lua function's call, and else a distance. */
enum { LINK_LUA, LINK_C, LINK_CONTINUATION, LINK_VARARG, LINK_TYPE_BITS = 3, LINK_FULL_TYPE_BITS = 7 };
enum { FFI_CALLBACK = 1, LARGEST_STACK_BYTES = 1 << 20 };

struct state {
    uint64_t global, cframe;
    uint64_t lowest_base, highest_base;
    bool lacks_unwind_rules; /* as a trace does, and the handler of its exits, which may collect or compile */
};

/* A place on the way down a state's stack. */
struct cursor {
    uint64_t base, pc, cframe;
    bool must_hold_pc; /* the frame's function */
    bool is_listed;    /* the frame's call is in the walk already */
};

static void add_if_cframe(struct jd_lua_walk *walk, const struct jd_luajit_width *width, uint64_t cframe,
                          const uint64_t *words) {
    uint64_t previous = words[CFRAME_PREVIOUS / sizeof *words] & ~(uint64_t)CFRAME_FLAGS;
    uint64_t state = words[width->cframe.state / sizeof *words];
    state = width == &JD_LUAJIT_WIDE ? state : (uint32_t)state;
    int32_t results = (int32_t)words[width->cframe.nres / sizeof *words];
    if ((previous && (previous <= cframe || previous >= walk->thread.stack_top)) || state <= UINT16_MAX ||
        state >> 47 || state % sizeof state || results > UINT16_MAX || results < -LARGEST_STACK_BYTES ||
        !jd_lua_word_equals(walk, state + width->state.cframe + sizeof(uint32_t), (uint32_t)(cframe >> 32)))
        return;
    struct jd_memory *memory = &walk->reader.memory;
    memory->failed = false;
    if ((jd_memory_u64(memory, state + width->state.cframe) & ~(uint64_t)CFRAME_FLAGS) != cframe ||
        jd_memory_u8(memory, state + width->reference_bytes + 1) != JD_LUAJIT_THREAD)
        return;
    if (!walk->reader.luajit) {
        uint64_t global = jd_memory_number(memory, state + width->state.global, width->reference_bytes);
        walk->reader.luajit = jd_luajit_build_of(memory, width, global);
        walk->is_unknown_build = !walk->reader.luajit && !memory->failed;
    }
    if (walk->reader.luajit && walk->reader.luajit->width == width)
        jd_lua_add_state(walk, (struct jd_lua_state){state, cframe});
}

static void find_states(struct jd_lua_walk *walk) {
    enum { READ_WORDS = CFRAME_PREVIOUS / sizeof(uint64_t) + 1, STEP_WORDS = CFRAME_ALIGNMENT / sizeof(uint64_t) };
    uint64_t cframe = (walk->thread.stack_pointer + CFRAME_ALIGNMENT - 1) / CFRAME_ALIGNMENT * CFRAME_ALIGNMENT;
    for (size_t words = 0; (words = jd_lua_read_window(walk, cframe)) >= READ_WORDS;) {
        for (size_t index = 0; index + READ_WORDS <= words; index += STEP_WORDS, cframe += CFRAME_ALIGNMENT) {
            const struct jd_luajit_build *build = walk->reader.luajit;
            if (!build || build->width == &JD_LUAJIT_WIDE)
                add_if_cframe(walk, &JD_LUAJIT_WIDE, cframe, walk->window + index);
            if (!build || build->width == &JD_LUAJIT_NARROW)
                add_if_cframe(walk, &JD_LUAJIT_NARROW, cframe, walk->window + index);
        }
    }
}

static uint64_t previous_cframe(struct jd_lua_reader *reader, uint64_t cframe) {
    return cframe ? jd_memory_u64(&reader->memory, cframe + CFRAME_PREVIOUS) & ~(uint64_t)CFRAME_FLAGS : 0;
}

/* LuaJIT also makes cframes that run no Lua function, to catch errors in its parser and compiler. */
static uint64_t cframe_with_calls(struct jd_lua_reader *reader, uint64_t cframe) {
    for (int count = 0; cframe && count < MOST_CFRAMES; count++, cframe = previous_cframe(reader, cframe))
        if ((int32_t)jd_memory_u32(&reader->memory, cframe + reader->luajit->width->cframe.nres) >= 0)
            return cframe;
    return 0;
}

static uint64_t saved_pc(struct jd_lua_reader *reader, uint64_t cframe) {
    return cframe ? jd_luajit_reference(reader, cframe + reader->luajit->width->cframe.pc) : 0;
}

static uint64_t link_of(struct jd_lua_reader *reader, uint64_t base) {
    return jd_luajit_reference(reader, base - reader->luajit->width->reference_bytes);
}

/* A call's instruction says in which slot the frame above starts. */
static uint64_t callers_base(struct jd_lua_reader *reader, uint64_t base, uint64_t return_pc) {
    uint64_t slot = jd_memory_u8(&reader->memory, return_pc - JD_LUA_INSTRUCTION_BYTES + 1);
    return base - slot * JD_LUAJIT_SLOT_BYTES - reader->luajit->width->frame_bytes;
}

static void step_to_caller(struct jd_lua_reader *reader, struct cursor *cursor) {
    const struct jd_luajit_width *width = reader->luajit->width;
    uint64_t base = cursor->base;
    uint64_t link = link_of(reader, base);
    *cursor = (struct cursor){base - (link & ~(uint64_t)LINK_FULL_TYPE_BITS), .cframe = cursor->cframe};
    bool leaves_cframe = (link & LINK_TYPE_BITS) == LINK_C;
    if ((link & LINK_TYPE_BITS) == LINK_LUA) {
        *cursor = (struct cursor){callers_base(reader, base, link), link, cursor->cframe, .must_hold_pc = true};
    } else if ((link & LINK_FULL_TYPE_BITS) == LINK_CONTINUATION) {
        cursor->pc = link_of(reader, base - width->frame_bytes);
        leaves_cframe = jd_luajit_reference(reader, base - 2u * width->frame_bytes) == FFI_CALLBACK;
    } else if ((link & LINK_FULL_TYPE_BITS) == LINK_VARARG) {
        cursor->is_listed = true; /* such a function has two frames, with the extra arguments between them */
    }
    if (leaves_cframe) {
        cursor->cframe = cframe_with_calls(reader, previous_cframe(reader, cursor->cframe));
        cursor->pc = saved_pc(reader, cursor->cframe);
    }
}

static uint64_t anchor_of(const struct state *state, uint64_t cframe) {
    bool is_entry = state->lacks_unwind_rules && cframe && cframe == state->cframe;
    return is_entry ? cframe + CFRAME_BYTES + JD_ANCHOR_AT_ENTRY : cframe;
}

static bool is_in_stack(const struct state *state, uint64_t base) {
    return base >= state->lowest_base && base <= state->highest_base && base % JD_LUAJIT_SLOT_BYTES == 0;
}

/* False if the frame is not valid. An error's handler may have a frame below it that holds the state instead. */
static bool add_call(struct jd_lua_walk *walk, const struct state *state, const struct cursor *cursor) {
    struct jd_lua_call *call = jd_lua_next_call(walk, state->global, anchor_of(state, cursor->cframe));
    struct jd_lua_value closure = jd_luajit_frame_function(&walk->reader, cursor->base);
    if (!call)
        return true;
    if (!jd_lua_set_function(walk, call, closure))
        return !cursor->must_hold_pc && jd_luajit_has_type(&walk->reader, closure.address, JD_LUAJIT_THREAD);
    call->base = cursor->base;
    call->position = jd_lua_position(&call->function, cursor->pc);
    walk->count++;
    return call->position || !cursor->must_hold_pc;
}

/* Adds the calls from a frame down. Adds none, and returns false, if the frames are not valid. */
static bool add_calls(struct jd_lua_walk *walk, const struct state *state, struct cursor cursor) {
    uint32_t count_before = walk->count;
    walk->reader.memory.failed = false;
    while (is_in_stack(state, cursor.base) && !walk->reader.memory.failed) {
        if (cursor.base == state->lowest_base || walk->cut)
            return true;
        uint64_t base = cursor.base;
        if (!cursor.is_listed && !add_call(walk, state, &cursor))
            break;
        step_to_caller(&walk->reader, &cursor);
        if (cursor.base >= base)
            break;
    }
    walk->count = count_before;
    walk->cut = walk->reader.memory.failed = false;
    return false;
}

/* Tries a base with whichever of the values is an address in its function. */
static bool try_base(struct jd_lua_walk *walk, const struct state *state, uint64_t base, const uint64_t *pcs,
                     size_t count, bool needs_pc) {
    struct jd_lua_reader *reader = &walk->reader;
    struct jd_lua_function function;
    reader->memory.failed = false;
    if (!is_in_stack(state, base) ||
        !jd_luajit_objects.function(reader, jd_luajit_frame_function(reader, base), &function))
        return !needs_pc && add_calls(walk, state, (struct cursor){base, .cframe = state->cframe});
    uint64_t pc = 0;
    for (size_t index = 0; index < count && !pc; index++)
        pc = jd_lua_position(&function, pcs[index]) ? pcs[index] : 0;
    return (pc || !needs_pc || !function.prototype) &&
           add_calls(walk, state, (struct cursor){base, pc, .cframe = state->cframe});
}

/* In the middle of a call or a return, the base is the callee's while the program counter is the caller's. */
static bool try_caller(struct jd_lua_walk *walk, const struct state *state, uint64_t base, uint64_t pc) {
    walk->reader.memory.failed = false;
    return is_in_stack(state, base) && !(pc & LINK_TYPE_BITS) &&
           add_calls(walk, state,
                     (struct cursor){callers_base(&walk->reader, base, pc), pc, state->cframe, .must_hold_pc = true});
}

static uint64_t register_value(const struct jd_lua_thread *thread, unsigned number) {
    return thread->known >> number & 1 ? thread->registers[number] : 0;
}

static bool add_interpreted_calls(struct jd_lua_walk *walk, const struct state *state, uint64_t saved_base) {
    struct jd_lua_reader *reader = &walk->reader;
    const struct jd_lua_thread *thread = &walk->thread;
    uint64_t return_slot = state->cframe - sizeof(uint64_t);
    uint64_t base = register_value(thread, BASE_REGISTER);
    uint64_t pc = register_value(thread, PC_REGISTER);
    if (thread->stack_pointer >= return_slot && is_in_stack(state, base) &&
        (try_base(walk, state, base, &pc, 1, true) || try_caller(walk, state, base, pc) ||
         try_caller(walk, state, base, link_of(reader, base))))
        return true;

    /* The interpreter's registers are what the helper pushed first, or else are still as they were. */
    uint64_t values[SAVED_REGISTERS + 3];
    size_t count = 0;
    reader->memory.failed = false;
    for (uint64_t slot = return_slot; count < SAVED_REGISTERS && (slot -= sizeof slot) >= thread->stack_pointer;)
        values[count++] = jd_memory_u64(&reader->memory, slot);
    values[count++] = register_value(thread, SPARE_REGISTER);
    values[count++] = pc;
    for (size_t index = 0; index < count; index++)
        if (try_base(walk, state, values[index], values, count, true))
            return true;
    reader->memory.failed = false;
    values[count++] = saved_pc(reader, state->cframe);
    return try_base(walk, state, saved_base, values, count, false);
}

static bool add_traces_calls(struct jd_lua_walk *walk, const struct state *state, uint64_t base, int32_t vm_state) {
    struct jd_luajit_trace trace = {state->global, state->cframe, anchor_of(state, state->cframe), (uint32_t)vm_state};
    uint32_t count_before = walk->count;
    struct cursor cursor = {base, .cframe = state->cframe};
    cursor.is_listed = vm_state > 0 && jd_luajit_add_inlined_calls(walk, &trace);
    if (cursor.is_listed) {
        /* The outermost of those calls has a frame, unless a tail call has replaced it. */
        struct jd_lua_call *call = &walk->calls[walk->count - 1];
        struct jd_lua_value closure = jd_luajit_frame_function(&walk->reader, base);
        struct jd_lua_function function;
        if (jd_luajit_objects.function(&walk->reader, closure, &function) &&
            function.prototype == call->function.prototype) {
            call->closure = closure.address;
            call->base = base;
        }
    }
    if (add_calls(walk, state, cursor))
        return true;
    walk->count = count_before;
    return false;
}

/* Of the states that share a global state, only the innermost is running. The others wait in a C function. */
static bool add_states_calls(struct jd_lua_walk *walk, const struct jd_lua_state *found, uint64_t global,
                             bool is_running) {
    struct jd_lua_reader *reader = &walk->reader;
    const struct jd_luajit_width *width = reader->luajit->width;
    int32_t vm_state = is_running ? (int32_t)jd_memory_u32(&reader->memory, global + reader->luajit->vmstate) : VM_IN_C;
    uint64_t trace_base = jd_luajit_reference(reader, global + reader->luajit->jit_base);
    uint64_t saved_base = jd_memory_u64(&reader->memory, found->address + width->state.base);
    struct state state = {
        global,
        cframe_with_calls(reader, found->place),
        jd_luajit_reference(reader, found->address + width->state.stack) + width->frame_bytes,
        jd_luajit_reference(reader, found->address + width->state.maxstack) + 2u * width->frame_bytes,
        .lacks_unwind_rules = false,
    };
    if (found == walk->states) {
        walk->is_compiling = vm_state < VM_EXITING_TRACE;
        walk->collector.state = vm_state == VM_COLLECTING ? JD_LUA_COLLECTOR_RUNNING : JD_LUA_COLLECTOR_IDLE;
        walk->collector.step = jd_luajit_reference(reader, global + reader->luajit->threshold);
    }
    if (!jd_lua_accept_hook(walk, jd_memory_u64(&reader->memory, global + reader->luajit->hookf)))
        return true;
    /* LuaJIT 2.0 leaves `jit_base` as it is when a trace ends, and clears the field before it. */
    bool has_trace =
        trace_base && jd_luajit_reference(reader, global + reader->luajit->jit_base - width->reference_bytes);
    bool is_on_trace = is_running && has_trace && state.cframe;
    state.lacks_unwind_rules = is_on_trace || vm_state <= VM_COLLECTING;
    if (is_on_trace && add_traces_calls(walk, &state, trace_base, vm_state))
        return true;
    if (state.cframe && vm_state != VM_IN_C && vm_state != VM_COLLECTING && found == walk->states)
        return add_interpreted_calls(walk, &state, saved_base);
    uint64_t pc = saved_pc(reader, state.cframe);
    return try_base(walk, &state, saved_base, &pc, 1, false);
}

void jd_luajit_walk(struct jd_lua_walk *walk) {
    find_states(walk);
    uint64_t inner_global = 0;
    for (uint32_t index = 0; index < walk->state_count && !walk->cut; index++) {
        const struct jd_lua_state *state = &walk->states[index];
        walk->reader.memory.failed = false;
        uint64_t global = jd_luajit_reference(&walk->reader, state->address + walk->reader.luajit->width->state.global);
        if (!add_states_calls(walk, state, global, global != inner_global))
            walk->cut = true;
        inner_global = global;
    }
}
