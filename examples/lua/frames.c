#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dladdr */
#endif

#include "frames.h"

#include <dlfcn.h>
#include <judder/runtime.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* What is kept for each of Lua's threads, the main one too. */
struct calls {
    lua_State *lua;
    struct jd_coroutine *coroutine;
    const void **open; /* Lua's record of each open call, which serves only to know it again */
    uint32_t depth, capacity;
};

/* Their addresses are keys in the registry. */
static const char CALLS_BY_THREAD, IDS_BY_CLOSURE, IDS_BY_DEFINITION;

/* A hook runs in frames of its own, which are gone by the time that the function runs. These say how far its argument
 * lies from the frame that stays. Lua reaches the hook by another path for each kind of function. */
enum kind { C_FUNCTION, FIXED_ARGUMENTS, VARIABLE_ARGUMENTS, KINDS };
static uintptr_t to_anchor[KINDS];

static _Thread_local struct calls *current;

static enum kind kind_of(lua_State *lua, lua_Debug *call) {
    lua_getinfo(lua, "fu", call);
    bool is_c = lua_iscfunction(lua, -1);
    lua_pop(lua, 1);
    return is_c ? C_FUNCTION : call->isvararg ? VARIABLE_ARGUMENTS : FIXED_ARGUMENTS;
}

/* ---- Names ---- */

/* Pushes the key under which the table on top of the stack holds the value at `function`, if it does. */
static bool push_key_of(lua_State *lua, int function) {
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        bool found = lua_type(lua, -2) == LUA_TSTRING && lua_rawequal(lua, -1, function);
        lua_pop(lua, 1);
        if (found)
            return true;
    }
    return false;
}

/* A Lua function has no name of its own. Take the one that a module gives it, or else the one that it was called by. */
static const char *name_of(lua_State *lua, lua_Debug *call, int function) {
    if (lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE) {
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
            if (lua_type(lua, -2) != LUA_TSTRING || !lua_istable(lua, -1) || !push_key_of(lua, function))
                continue;
            const char *module = lua_tostring(lua, -3);
            const char *key = lua_tostring(lua, -1);
            return strcmp(module, LUA_GNAME) ? lua_pushfstring(lua, "%s.%s", module, key) : key;
        }
    }
    lua_getinfo(lua, "n", call);
    return strcmp(call->what, "main") ? call->name : "(main chunk)";
}

/* Closures of one definition are one function. */
static uint32_t define(lua_State *lua, lua_Debug *call, int function) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &IDS_BY_DEFINITION);
    int ids = lua_gettop(lua);
    lua_getinfo(lua, "S", call);
    bool is_c = lua_iscfunction(lua, function);
    const char *file = call->source[0] == '@' ? call->source + 1 : call->short_src;
    if (is_c)
        lua_pushcfunction(lua, lua_tocfunction(lua, function));
    else
        lua_pushfstring(lua, "%s:%d", file, call->linedefined);
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, ids) != LUA_TNIL)
        return (uint32_t)lua_tointeger(lua, -1);
    uint32_t line = call->linedefined > 0 ? (uint32_t)call->linedefined : 1;
    uint32_t id = jd_runtime_function(name_of(lua, call, function), is_c ? NULL : file, is_c ? 0 : line);
    lua_settop(lua, ids + 1);
    lua_pushinteger(lua, id);
    lua_rawset(lua, ids);
    return id;
}

static uint32_t id_of(lua_State *lua, lua_Debug *call) {
    int top = lua_gettop(lua);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &IDS_BY_CLOSURE);
    lua_getinfo(lua, "f", call);
    lua_pushvalue(lua, -1);
    bool is_known = lua_rawget(lua, top + 1) != LUA_TNIL;
    uint32_t id = is_known ? (uint32_t)lua_tointeger(lua, -1) : define(lua, call, top + 2);
    if (!is_known) {
        lua_settop(lua, top + 2);
        lua_pushinteger(lua, id);
        lua_rawset(lua, top + 1);
    }
    lua_settop(lua, top);
    return id;
}

/* ---- Coroutines ---- */

static int free_calls(lua_State *lua) {
    struct calls *calls = lua_touserdata(lua, 1);
    jd_coroutine_free(calls->coroutine);
    free(calls->open);
    *calls = (struct calls){.lua = calls->lua};
    current = NULL;
    return 0;
}

/* It lives as long as the thread does, as its value in a table with weak keys. */
static struct calls *new_calls(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &CALLS_BY_THREAD);
    lua_pushthread(lua);
    struct calls *calls = lua_newuserdatauv(lua, sizeof *calls, 0);
    *calls = (struct calls){lua, jd_coroutine_new(), .depth = 0};
    if (luaL_newmetatable(lua, "judder calls")) {
        lua_pushcfunction(lua, free_calls);
        lua_setfield(lua, -2, "__gc");
    }
    lua_setmetatable(lua, -2);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
    return *(struct calls **)lua_getextraspace(lua) = calls;
}

/* A new thread starts with a copy of the main one's extra space. */
static struct calls *switch_to(lua_State *lua, const void *anchor) {
    struct calls *calls = *(struct calls **)lua_getextraspace(lua);
    if (calls->lua != lua)
        calls = new_calls(lua);
    if (calls != current)
        jd_coroutine_switch(calls->coroutine, anchor);
    return current = calls;
}

/* ---- Calls ---- */

/* Ends the calls inside this one, or all with null. An error leaves them with no word. */
static void unwind_to(struct calls *calls, const lua_Debug *call) {
    while (calls->depth && (!call || calls->open[calls->depth - 1] != call->i_ci))
        calls->depth--;
    jd_runtime_unwind(calls->depth);
}

static void enter(struct calls *calls, lua_Debug *call) {
    lua_Debug caller;
    bool has_caller = lua_getstack(calls->lua, 1, &caller);
    unwind_to(calls, has_caller ? &caller : NULL);
    if (has_caller && lua_getinfo(calls->lua, "l", &caller) && caller.currentline > 0)
        jd_runtime_line((uint32_t)caller.currentline);
    if (calls->depth == calls->capacity) {
        const void **more = realloc(calls->open, (2 * calls->capacity + 8) * sizeof *more);
        if (!more)
            return;
        calls->open = more;
        calls->capacity = 2 * calls->capacity + 8;
    }
    uint32_t id = id_of(calls->lua, call);
    calls->open[calls->depth++] = call->i_ci;
    jd_runtime_enter_at(id, (const char *)call + to_anchor[kind_of(calls->lua, call)]);
}

static void on_event(lua_State *lua, lua_Debug *call) {
    struct calls *calls = switch_to(lua, (const char *)call + to_anchor[FIXED_ARGUMENTS]);
    if (call->event == LUA_HOOKCALL) {
        enter(calls, call);
    } else if (call->event == LUA_HOOKTAILCALL) {
        jd_runtime_tail_call(id_of(lua, call));
    } else {
        unwind_to(calls, call);
        calls->depth -= calls->depth > 0;
        jd_runtime_exit();
        jd_runtime_line(0);
    }
}

void lua_frames_catch_up(lua_State *lua) {
    lua_Debug call;
    bool is_in_call = lua_getstack(lua, 0, &call);
    unwind_to(switch_to(lua, NULL), is_in_call ? &call : NULL);
    if (!is_in_call) {
        jd_coroutine_switch(NULL, NULL); /* so that another thread may take the state */
        current = NULL;
    }
}

/* ---- Starting ---- */

static void note_hook(lua_State *lua, lua_Debug *call) {
    to_anchor[kind_of(lua, call)] = (uintptr_t)call;
}

static int measure_anchors(lua_State *lua) {
    (void)lua;
    for (int kind = 0; kind < KINDS; kind++)
        to_anchor[kind] = (uintptr_t)__builtin_dwarf_cfa() - to_anchor[kind];
    return 0;
}

static void add_table(lua_State *lua, const char *key, const char *weakness) {
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushstring(lua, weakness);
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

/* Where Lua is linked into the program, hiding it would hide the program's own functions too. */
static void hide_interpreter(void) {
    Dl_info library;
    Dl_info program;
    const char *inside_lua = lua_typename(NULL, LUA_TNIL);
    if (dladdr(inside_lua, &library) && dladdr(&CALLS_BY_THREAD, &program) && library.dli_fbase != program.dli_fbase)
        jd_runtime_hide(inside_lua);
}

void lua_frames_start(lua_State *lua) {
    lua_sethook(lua, note_hook, LUA_MASKCALL, 0);
    luaL_loadstring(lua, "local measure = ...; (function() measure() end)()");
    lua_pushcfunction(lua, measure_anchors);
    lua_call(lua, 1, 0);

    hide_interpreter();
    add_table(lua, &CALLS_BY_THREAD, "k");
    add_table(lua, &IDS_BY_CLOSURE, "k");
    add_table(lua, &IDS_BY_DEFINITION, "");
    new_calls(lua);
    lua_sethook(lua, on_event, LUA_MASKCALL | LUA_MASKRET, 0);
}
