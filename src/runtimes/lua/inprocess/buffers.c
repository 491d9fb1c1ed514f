#include "runtimes/lua/inprocess/buffers.h"

#include "inprocess/agent/runtimes/report.h"
#include "inprocess/writer/memory.h"
#include "inprocess/writer/registers.h"
#include "inprocess/writer/stack_bounds.h"

/* How far to search a stack whose top is not known, when there is no copy to go by. */
enum { NEAR_STACK_BYTES = 4096 };

struct jd_lua_layout jd_lua_layout;

/* An unused buffer's pages are never touched. */
static struct jd_lua_buffer buffers[JD_WALK_BUFFERS];
static struct jd_buffer_owners owners;

static bool word_equals(uint64_t address, uint32_t value) {
    return jd_word_equals((uintptr_t)address, value);
}

static struct jd_lua_thread own_thread(const struct jd_record_stack *stack) {
    uintptr_t pointer = stack ? (uintptr_t)stack->registers[STACK_POINTER] : (uintptr_t)__builtin_frame_address(0);
    size_t depth = jd_own_stack_depth(pointer);
    depth = depth ? depth : jd_fiber_stack_depth(pointer);
    struct jd_lua_thread thread = {pointer, pointer + (depth ? depth : NEAR_STACK_BYTES), .word_equals = word_equals,
                                   .announces_calls = LOAD(jd_thread.shadow_stack) != NULL};
    if (stack) {
        thread.stack_top = depth ? thread.stack_top : stack->address + stack->size;
        thread.pc = stack->pc;
        thread.registers = stack->registers;
        thread.known = stack->known;
    }
    return thread;
}

struct jd_lua_buffer *jd_lua_walk_own_thread(const struct jd_record_stack *stack) {
    bool is_stale = false;
    int index = jd_buffer_claim(&owners, &is_stale);
    if (index < 0)
        return NULL;
    struct jd_lua_buffer *buffer = &buffers[index];
    buffer->pages = (struct jd_tested_pages){0};
    buffer->walk.reader.memory = (struct jd_memory){jd_read_own_memory, &buffer->pages, .failed = false};
    buffer->walk.layout = &jd_lua_layout;
    buffer->walk.thread = own_thread(stack);
    jd_lua_walk(&buffer->walk);
    if (buffer->walk.is_unknown_build)
        jd_runtime_unsupported(JD_RUNTIME_LUA);
    return buffer;
}

void jd_lua_release_buffer(struct jd_lua_buffer *buffer) {
    jd_buffer_release(&owners, (int)(buffer - buffers));
}
