/* A state in a protected call points at a jump buffer on the C stack, and the interpreter's frames hold the state. */
#include "runtimes/lua/puc.h"
#include "runtimes/lua/walk_parts.h"

enum { TAG_THREAD = 8, LOWEST_HEAP_ADDRESS = 1 << 16, MOST_PROTECTED_CALLS = 200 };

/* So many words above a return address into Lua are taken to be in that function's frame. */
enum { FRAME_WORDS = 48 };

enum { COUNT_MASK = 7, USUAL_COUNT = 3, MOST_PROBES = 16 };

enum { CALL_PREVIOUS = 16 };
enum { CALL_BYTES_5_1 = 40, STATE_SAVEDPC_5_1 = 48 };
enum { GENERATIONAL_5_2 = 2, GENERATIONAL_5_4 = 1, ATOMIC_5_4 = 2, GLOBAL_GCSTOPEM = 103, FIRST_WITH_GCSTOPEM = 50403 };

static bool is_luas_code(const struct jd_lua_walk *walk, uint64_t address) {
    return address >= walk->layout->code_start && address < walk->layout->code_end;
}

/* The candidates are a hash table. Each is an aligned address, with the times that it was seen in its lowest bits. */
static void add_candidate(struct jd_lua_walk *walk, uint64_t word) {
    if (word < LOWEST_HEAP_ADDRESS || word >> 48 || word & COUNT_MASK || is_luas_code(walk, word) ||
        (word >= walk->thread.stack_pointer && word < walk->thread.stack_top))
        return;
    uint32_t home = (uint32_t)(word * UINT64_C(0x9E3779B97F4A7C15) >> 40);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint64_t *entry = &walk->candidates[(home + probe) % JD_LUA_MAX_CANDIDATES];
        uint64_t count = *entry & COUNT_MASK;
        if (!*entry || *entry - count == word) {
            *entry = word + (count < COUNT_MASK ? count + 1 : count);
            return;
        }
    }
}

static void list_candidates(struct jd_lua_walk *walk) {
    const struct jd_lua_thread *thread = &walk->thread;
    for (size_t index = 0; index < JD_LUA_MAX_CANDIDATES; index++)
        walk->candidates[index] = 0;
    for (uint32_t number = 0; number < 32; number++)
        if (thread->known >> number & 1 && is_luas_code(walk, thread->pc))
            add_candidate(walk, thread->registers[number]);
    uint32_t words_left = is_luas_code(walk, thread->pc) ? FRAME_WORDS : 0;
    size_t words = 0;
    for (uint64_t from = thread->stack_pointer; (words = jd_lua_read_window(walk, from)); from += sizeof walk->window) {
        for (size_t index = 0; index < words; index++) {
            if (is_luas_code(walk, walk->window[index])) {
                words_left = FRAME_WORDS;
            } else if (words_left) {
                words_left--;
                add_candidate(walk, walk->window[index]);
            }
        }
    }
}

/* The main state and the global state are allocated as one block. */
static uint64_t main_state_of(struct jd_lua_reader *reader, uint64_t state) {
    const struct jd_puc_state_offsets *at = &reader->puc->state;
    if (jd_memory_u8(&reader->memory, state + JD_PUC_TYPE) != TAG_THREAD)
        return 0;
    uint64_t global = jd_memory_u64(&reader->memory, state + at->global);
    return jd_memory_u64(&reader->memory, global - at->size + at->global) == global ? global - at->size : 0;
}

static uint64_t base_call_of(struct jd_lua_reader *reader, uint64_t state) {
    uint64_t base = state + reader->puc->state.base_ci;
    return reader->puc->first_release < JD_PUC_5_2 ? jd_memory_u64(&reader->memory, base) : base;
}

/* A host may call the main state with no protection. */
static void add_if_unprotected(struct jd_lua_walk *walk, uint64_t main_state) {
    struct jd_lua_reader *reader = &walk->reader;
    const struct jd_puc_state_offsets *at = &reader->puc->state;
    if (!jd_memory_u64(&reader->memory, main_state + at->error_jump) &&
        jd_memory_u64(&reader->memory, main_state + at->ci) != base_call_of(reader, main_state) &&
        !reader->memory.failed)
        jd_lua_add_state(walk, (struct jd_lua_state){main_state, walk->thread.stack_top});
}

static void add_if_state(struct jd_lua_walk *walk, uint64_t state) {
    const struct jd_puc_state_offsets *at = &walk->reader.puc->state;
    uint64_t place = jd_lua_stack_pointer_at(walk, state + at->error_jump);
    if (!place && !jd_lua_word_equals(walk, state + at->global, (uint32_t)(state + at->size)))
        return;
    walk->reader.memory.failed = false;
    uint64_t main_state = main_state_of(&walk->reader, state);
    if (main_state && place)
        jd_lua_add_state(walk, (struct jd_lua_state){state, place});
    if (main_state)
        add_if_unprotected(walk, main_state);
}

/* Each candidate costs system calls. Every function of the interpreter keeps the state, so it is seen many times. */
static void find_states(struct jd_lua_walk *walk) {
    list_candidates(walk);
    for (uint64_t least = USUAL_COUNT, most = COUNT_MASK; least >= 2 && !walk->state_count; most = --least) {
        for (size_t index = 0; index < JD_LUA_MAX_CANDIDATES; index++) {
            uint64_t count = walk->candidates[index] & COUNT_MASK;
            if (count >= least && count <= most)
                add_if_state(walk, walk->candidates[index] - count);
        }
    }
}

/* Each jump buffer starts with a pointer to the one before. */
static uint64_t outermost_jump(struct jd_lua_walk *walk, uint64_t jump) {
    for (int count = 0; count < MOST_PROTECTED_CALLS; count++) {
        uint64_t previous = jd_memory_u64(&walk->reader.memory, jump);
        if (previous <= jump || previous >= walk->thread.stack_top)
            break;
        jump = previous;
    }
    return jump;
}

/* Lua 5.1 and 5.4 keep the program counter in a register, and save it only before a step that may fail. */
static uint32_t position_in_registers(const struct jd_lua_walk *walk, const struct jd_lua_function *function) {
    uint32_t position = 0;
    for (uint32_t number = 0; number < 32 && !position; number++)
        if (walk->thread.known >> number & 1)
            position = jd_lua_position(function, walk->thread.registers[number]);
    return position;
}

static bool read_call(struct jd_lua_walk *walk, uint64_t state, uint64_t record, bool is_top,
                      struct jd_lua_call *call) {
    struct jd_memory *memory = &walk->reader.memory;
    const struct jd_puc_build *build = walk->reader.puc;
    __auto_type at = &build->version->call;
    uint64_t slot = jd_memory_u64(memory, record + at->func);
    if (!jd_lua_set_function(walk, call, jd_puc_objects.value_at(&walk->reader, slot)))
        return false;
    call->base = slot + JD_PUC_VALUE_BYTES;
    if (!call->function.prototype)
        return true;
    bool is_5_1 = build->first_release < JD_PUC_5_2;
    bool is_5_4 = build->first_release >= JD_PUC_5_4;
    if (!is_5_4)
        call->base = jd_memory_u64(memory, record + at->base);
    if (is_top && !walk->count && (is_5_1 || is_5_4))
        call->position = position_in_registers(walk, &call->function);
    uint64_t saved_pc = jd_memory_u64(memory, is_5_1 && is_top ? state + STATE_SAVEDPC_5_1 : record + at->savedpc);
    if (!call->position)
        call->position = jd_lua_position(&call->function, saved_pc);
    return !memory->failed;
}

static void read_calls(struct jd_lua_walk *walk, const struct jd_lua_state *state, uint64_t global) {
    struct jd_memory *memory = &walk->reader.memory;
    const struct jd_puc_build *build = walk->reader.puc;
    bool is_protected = state->place < walk->thread.stack_top;
    uint64_t anchor = is_protected ? outermost_jump(walk, state->place) : walk->thread.stack_pointer;
    uint64_t base = base_call_of(&walk->reader, state->address);
    uint64_t record = jd_memory_u64(memory, state->address + build->state.ci);
    for (bool is_top = true; record != base && !walk->cut; is_top = false) {
        struct jd_lua_call *call = jd_lua_next_call(walk, global, anchor | JD_ANCHOR_IS_ROUGH);
        if (call && read_call(walk, state->address, record, is_top, call)) {
            if (!call->function.prototype && !is_luas_code(walk, call->function.code))
                call->anchor |= JD_ANCHOR_CALLS_OUT;
            walk->count++;
        } else if (!is_top) { /* the top call may be half way through its start or its return */
            walk->cut = true;
        }
        memory->failed = false;
        record =
            build->first_release < JD_PUC_5_2 ? record - CALL_BYTES_5_1 : jd_memory_u64(memory, record + CALL_PREVIOUS);
    }
}

/* Only 5.4 shows outright that its collector is running. */
static void read_collector(struct jd_lua_walk *walk, uint64_t global) {
    struct jd_memory *memory = &walk->reader.memory;
    const struct jd_puc_version *version = walk->reader.puc->version;
    uint32_t release = walk->layout->release;
    uint8_t phase = jd_memory_u8(memory, global + version->global.gcstate);
    uint8_t kind = release >= JD_PUC_5_2 ? jd_memory_u8(memory, global + version->global.gckind) : 0;
    bool is_generational = kind == (release >= JD_PUC_5_4 ? GENERATIONAL_5_4 : GENERATIONAL_5_2);
    struct jd_lua_collector collector = {
        JD_LUA_COLLECTOR_UNKNOWN,
        .step = jd_memory_u64(memory, global + version->global.step),
        .progress = jd_memory_u64(memory, global + version->global.sweepgc) << 8 | phase,
        .in_use = jd_memory_u64(memory, global + version->global.in_use),
        .gray = jd_memory_u64(memory, global + version->global.gray),
        .black_mask = version->collector.black_mask,
    };
    bool is_stopped_5_1 = collector.step > INT64_MAX;
    bool is_at_rest = phase == (is_generational ? version->collector.propagate : version->collector.pause);
    bool is_in_step = release >= FIRST_WITH_GCSTOPEM && jd_memory_u8(memory, global + GLOBAL_GCSTOPEM);
    bool is_indivisible = release >= JD_PUC_5_4 && (is_generational ? !is_at_rest : phase == ATOMIC_5_4);
    if (is_in_step || is_indivisible)
        collector.state = JD_LUA_COLLECTOR_RUNNING;
    else if (is_at_rest || is_stopped_5_1)
        collector.state = JD_LUA_COLLECTOR_IDLE;
    if (!memory->failed)
        walk->collector = collector;
}

void jd_puc_walk(struct jd_lua_walk *walk) {
    struct jd_memory *memory = &walk->reader.memory;
    const struct jd_puc_state_offsets *at = &walk->reader.puc->state;
    find_states(walk);
    for (uint32_t index = 0; index < walk->state_count && !walk->cut; index++) {
        const struct jd_lua_state *state = &walk->states[index];
        memory->failed = false;
        uint64_t global = jd_memory_u64(memory, state->address + at->global);
        if (!index)
            read_collector(walk, global);
        if (jd_lua_accept_hook(walk, jd_memory_u64(memory, state->address + at->hook)))
            read_calls(walk, state, global);
    }
}
