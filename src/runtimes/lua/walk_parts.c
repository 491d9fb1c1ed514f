#include "runtimes/lua/walk_parts.h"

enum { SMALL_NUMBER = 1024 };

bool jd_lua_word_equals(struct jd_lua_walk *walk, uint64_t address, uint32_t value) {
    /* The stack has many old pointers whose lower half a small number has replaced. Testing one would be a page fault,
     * which takes the address space's lock. */
    if ((uint32_t)address < SMALL_NUMBER)
        return false;
    if (walk->thread.word_equals)
        return walk->thread.word_equals(address, value);
    struct jd_memory memory = {walk->reader.memory.read, walk->reader.memory.context, false};
    return jd_memory_u32(&memory, address) == value && !memory.failed;
}

/* The address may be any leftover on the stack, so it is read only once the pointer's upper half is known to fit. */
uint64_t jd_lua_stack_pointer_at(struct jd_lua_walk *walk, uint64_t address) {
    const struct jd_lua_thread *thread = &walk->thread;
    uint32_t lowest = (uint32_t)(thread->stack_pointer >> 32);
    uint32_t highest = (uint32_t)(thread->stack_top >> 32);
    if (!jd_lua_word_equals(walk, address + sizeof lowest, lowest) &&
        (highest == lowest || !jd_lua_word_equals(walk, address + sizeof highest, highest)))
        return 0;
    walk->reader.memory.failed = false;
    uint64_t pointer = jd_memory_u64(&walk->reader.memory, address);
    return pointer >= thread->stack_pointer && pointer < thread->stack_top ? pointer : 0;
}

size_t jd_lua_read_window(struct jd_lua_walk *walk, uint64_t from) {
    const struct jd_lua_thread *thread = &walk->thread;
    if (from >= thread->stack_top || from - thread->stack_pointer >= JD_LUA_SEARCHED_STACK_BYTES)
        return 0;
    uint64_t size = thread->stack_top - from < sizeof walk->window ? thread->stack_top - from : sizeof walk->window;
    size_t words = (size_t)size / sizeof *walk->window;
    walk->reader.memory.failed = false;
    return jd_memory_copy(&walk->reader.memory, from, walk->window, words * sizeof *walk->window) ? words : 0;
}

void jd_lua_add_state(struct jd_lua_walk *walk, struct jd_lua_state state) {
    for (uint32_t index = 0; index < walk->state_count; index++)
        if (walk->states[index].address == state.address)
            return;
    uint32_t index = walk->state_count;
    if (index < JD_LUA_MAX_STATES)
        walk->state_count++;
    else if (state.place > walk->states[--index].place)
        return;
    for (; index && walk->states[index - 1].place > state.place; index--)
        walk->states[index] = walk->states[index - 1];
    walk->states[index] = state;
}

bool jd_lua_accept_hook(struct jd_lua_walk *walk, uint64_t hook) {
    walk->has_hook |= hook != 0;
    if (hook == walk->layout->counting_hook)
        return true;
    if (hook && walk->thread.announces_calls)
        return false;
    walk->lacks_counting_hook |= walk->layout->counting_hook != 0;
    return true;
}

struct jd_lua_call *jd_lua_next_call(struct jd_lua_walk *walk, uint64_t global, uint64_t anchor) {
    if (walk->count == JD_RUNTIME_MAX_FRAMES) {
        walk->cut = true;
        return NULL;
    }
    struct jd_lua_call *call = &walk->calls[walk->count];
    *call = (struct jd_lua_call){.global = global, .anchor = anchor};
    return call;
}

bool jd_lua_set_function(struct jd_lua_walk *walk, struct jd_lua_call *call, struct jd_lua_value value) {
    call->closure = value.type == JD_LUA_CLOSURE ? value.address : 0;
    if (call == walk->calls || !call->closure || call[-1].closure != call->closure)
        return walk->reader.objects->function(&walk->reader, value, &call->function);
    call->function = call[-1].function;
    return true;
}
