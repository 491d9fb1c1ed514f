/* Names the functions of a walk.
 *
 * A Lua function has no name of its own. Lua's tracebacks guess one from the instruction that called it, which gives
 * none for a callback, a coroutine or a tail call, and another at each call site. So this looks for the variable that
 * holds the function instead, in a bounded search. The first of these that it finds gives the name:
 *
 *     1. a local that was declared with the function as its value, in a call that is open      helper
 *     2. a global, or a field of a loaded module                                               update, json.decode
 *     3. an upvalue or a table's field that the open calls can reach                           helper, Player.draw
 *     4. the same from the globals, the modules and the registry                               Image.release */
#pragma once

#include "runtimes/lua/walk.h"

enum { JD_LUA_NAME_BYTES = 128, JD_LUA_FILE_BYTES = 512, JD_LUA_MAX_PLACES = 512, JD_LUA_PLACE_BUCKETS = 1024 };

/* The scratch space and the result of one search. */
struct jd_lua_names {
    struct jd_lua_walk *walk;

    struct jd_lua_wanted {
        const struct jd_lua_function *function;
        uint64_t owner, name; /* the addresses of the two parts' texts, or 0 */
    } wanted[JD_RUNTIME_MAX_FRAMES];
    uint32_t wanted_count, unnamed_count;

    /* The tables and closures that were met, in that order. */
    struct jd_lua_place {
        struct jd_lua_value value;
        uint64_t name;
        uint8_t rank;
        bool is_searched;
    } places[JD_LUA_MAX_PLACES];
    uint32_t place_count;
    uint16_t buckets[JD_LUA_PLACE_BUCKETS]; /* each an index in `places` plus 1, or 0 */

    const struct jd_lua_place *place; /* that is being searched */
    const struct jd_lua_call *call;   /* whose locals are being searched */
    int32_t budget;
};

/* Begins a list of functions to name. Each must be in the walk's calls. */
void jd_lua_names_start(struct jd_lua_names *names, struct jd_lua_walk *walk);
void jd_lua_names_want(struct jd_lua_names *names, const struct jd_lua_function *function);
void jd_lua_names_search(struct jd_lua_names *names);

/* What the search found for a function that was wanted. It is empty for a C function with no name, which is left out
 * of stacks, since its native frame says more. */
void jd_lua_name_of(struct jd_lua_names *names, const struct jd_lua_function *function, char name[JD_LUA_NAME_BYTES]);

/* The file that holds a function, or a short form of its chunk's text. Empty for a C function. */
void jd_lua_file_of(struct jd_lua_reader *reader, const struct jd_lua_function *function, char file[JD_LUA_FILE_BYTES]);

static inline uint32_t jd_lua_first_line_of(const struct jd_lua_function *function) {
    return function->first_line ? function->first_line : function->has_lines;
}
