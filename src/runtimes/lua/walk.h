/* Reads the Lua calls that a thread is in.
 *
 * Lua keeps no list of its states, and a stock interpreter makes them through calls that cannot be hooked. But a state
 * that is running points into the C stack of its thread, and that stack points back at the state. So a walk searches
 * the stack for such pairs. Their order on the stack is the order in which coroutines resumed each other. */
#pragma once

#include "runtimes/lua/objects.h"

enum {
    JD_LUA_MAX_STATES = 32,
    JD_LUA_SEARCHED_STACK_BYTES = 128 << 10,
    JD_LUA_WINDOW_WORDS = 128,
    JD_LUA_MAX_CANDIDATES = 512,
};

struct jd_lua_thread {
    uint64_t stack_pointer, stack_top;
    uint64_t pc;
    const uint64_t *registers; /* by DWARF number */
    uint32_t known;            /* a bit for each register */
    bool announces_calls;      /* it has a shadow stack, which a debug hook may be keeping */

    /* Compares a word at any address, even one that another thread is unmapping. Null to read the word instead. */
    bool (*word_equals)(uint64_t address, uint32_t value);
};

/* What one look at the innermost state says about its collector. */
struct jd_lua_collector {
    enum { JD_LUA_COLLECTOR_IDLE, JD_LUA_COLLECTOR_UNKNOWN, JD_LUA_COLLECTOR_RUNNING } state;
    uint64_t step;      /* changes when a step of the collector ends */
    uint64_t progress;  /* only the collector changes it */
    uint64_t in_use;    /* rises and falls with the bytes that the state has allocated */
    uint64_t gray;      /* the next object that the collector will make black, or 0 */
    uint8_t black_mask; /* for that object's mark */
};

struct jd_lua_walk {
    struct jd_lua_reader reader;
    const struct jd_lua_layout *layout;
    struct jd_lua_thread thread;

    struct jd_lua_call calls[JD_RUNTIME_MAX_FRAMES]; /* innermost first */
    uint32_t count;
    bool cut; /* outer calls were left out */
    bool is_compiling;
    bool is_unknown_build;
    bool has_hook;            /* some state has a debug hook */
    bool lacks_counting_hook; /* calls are counted, but not in some state */
    struct jd_lua_collector collector;

    /* The states that run on the thread, innermost first. */
    struct jd_lua_state {
        uint64_t address;
        uint64_t place; /* where it points into the C stack */
    } states[JD_LUA_MAX_STATES];
    uint32_t state_count;

    /* Scratch space, since a signal handler's stack may be small. */
    uint64_t window[JD_LUA_WINDOW_WORDS];
    uint64_t candidates[JD_LUA_MAX_CANDIDATES];
};

/* False for a release whose layout is not known. */
bool jd_lua_can_read(uint32_t release);

/* Fills in the rest of a walk that has its `reader.memory`, `layout` and `thread`. */
void jd_lua_walk(struct jd_lua_walk *walk);
