/* Reads the objects of a 64-bit Lua without trusting any pointer. It needs libc alone and allocates nothing.
 *
 * There are two implementations of the language: PUC-Rio's, which is Lua 5.1 to 5.4, and LuaJIT. */
#pragma once

#include "runtimes/memory.h"

enum { JD_LUAJIT = 1 };

/* What the agent found out about the library. */
struct jd_lua_layout {
    uint32_t release;              /* 50406 for Lua 5.4.6, or JD_LUAJIT */
    uint64_t code_start, code_end; /* of the module that holds Lua */
    uint64_t counting_hook;        /* the agent's debug hook, or 0 if calls are not counted */
};

enum jd_lua_type {
    JD_LUA_OTHER,
    JD_LUA_STRING,
    JD_LUA_TABLE,
    JD_LUA_CLOSURE,
    JD_LUA_LIGHT_FUNCTION,
    JD_LUA_USERDATA,
    JD_LUA_THREAD,
};

struct jd_lua_value {
    enum jd_lua_type type;
    uint64_t address;
};

/* A field, an upvalue or a local variable. */
struct jd_lua_variable {
    uint64_t name; /* the address of its text, or 0 */
    struct jd_lua_value value;
    uint32_t declaration; /* of a local that is no parameter, the instruction that gave it its first value, plus 1 */
};

/* What all the closures of one definition have in common. */
struct jd_lua_function {
    uint64_t prototype; /* 0 for a C function */
    uint64_t source;    /* the address of the chunk's name, or 0 */
    uint64_t instructions;
    uint32_t instruction_count;
    uint32_t first_line, last_line; /* 0 for a main chunk */
    bool has_lines;

    uint64_t code;    /* of a C function: its address, or the number of one of LuaJIT's own */
    uint64_t binding; /* and its first upvalue, since a binding generator gives many functions the same code */
    bool resumes;     /* it came from coroutine.wrap */
};

struct jd_lua_call {
    struct jd_lua_function function;
    uint64_t closure;  /* 0 if it is not known */
    uint64_t base;     /* the address of its first argument, or 0 */
    uint64_t global;   /* its global state */
    uint64_t anchor;   /* as in struct jd_runtime_frame */
    uint32_t position; /* the instruction that is running plus 1, or 0 */
};

struct jd_lua_reader {
    struct jd_memory memory;
    const struct jd_lua_objects *objects;
    union {
        const struct jd_puc_build *puc;
        const struct jd_luajit_build *luajit; /* null until a walk has found a state */
    };
};

/* Returns whether to go on. It may use the reader, and clear its failure. */
typedef bool jd_lua_visitor(void *context, const struct jd_lua_variable *variable);

struct jd_lua_objects {
    struct jd_lua_value (*value_at)(struct jd_lua_reader *reader, uint64_t address);
    struct jd_lua_value (*registry)(struct jd_lua_reader *reader, uint64_t global);

    /* Of a table or a userdata; 0 if it has none. */
    uint64_t (*metatable)(struct jd_lua_reader *reader, struct jd_lua_value value);

    /* False if the value is no valid function. */
    bool (*function)(struct jd_lua_reader *reader, struct jd_lua_value value, struct jd_lua_function *function);

    /* The function that a state has just called, from within a debug hook. */
    struct jd_lua_value (*called)(struct jd_lua_reader *reader, uint64_t state);

    /* The line of an instruction, or 0. `position` is as in struct jd_lua_call. */
    uint32_t (*line)(struct jd_lua_reader *reader, const struct jd_lua_function *function, uint32_t position);

    /* Visits the fields whose keys are strings, if the table has at most `most` slots. Returns the slots read. */
    uint32_t (*visit_fields)(struct jd_lua_reader *reader, uint64_t table, uint32_t most, jd_lua_visitor *visit,
                             void *context);

    /* These two are for Lua functions. Where a closure has an environment, that comes as an upvalue with no name. */
    void (*visit_upvalues)(struct jd_lua_reader *reader, uint64_t closure, const struct jd_lua_function *function,
                           jd_lua_visitor *visit, void *context);
    void (*visit_locals)(struct jd_lua_reader *reader, const struct jd_lua_call *call, jd_lua_visitor *visit,
                         void *context);
};

enum { JD_LUA_INSTRUCTION_BYTES = 4 };

/* The position that a saved program counter stands for, or 0 if it is not in the function. */
static inline uint32_t jd_lua_position(const struct jd_lua_function *function, uint64_t pc) {
    uint64_t index = (pc - function->instructions) / JD_LUA_INSTRUCTION_BYTES;
    return pc % JD_LUA_INSTRUCTION_BYTES == 0 && index <= function->instruction_count ? (uint32_t)index : 0;
}

static inline bool jd_lua_same_function(const struct jd_lua_function *a, const struct jd_lua_function *b) {
    return a->prototype == b->prototype && a->code == b->code && a->binding == b->binding;
}
