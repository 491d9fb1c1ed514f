/* A game that is written in Lua: `judder run -- build/examples/lua_host examples/lua/game.lua`.
 *
 * It calls the script's `update` 60 times a second, with the frame's number, until that returns true. */
#include <judder.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "frames.h"

static const int64_t SECOND = 1000000000;
static const int64_t PERIOD_NS = SECOND / 60;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static void sleep_until(int64_t ns) {
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){ns / SECOND, ns % SECOND}, NULL);
}

/* host.sleep(seconds) */
static int host_sleep(lua_State *lua) {
    sleep_until(now_ns() + (int64_t)(luaL_checknumber(lua, 1) * (double)SECOND));
    return 0;
}

/* host.repeat_call(count, function) */
static int host_repeat_call(lua_State *lua) {
    for (lua_Integer count = luaL_checkinteger(lua, 1); count > 0; count--) {
        lua_pushvalue(lua, 2);
        lua_call(lua, 0, 0);
    }
    return 0;
}

static int open_host(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {{"sleep", host_sleep}, {"repeat_call", host_repeat_call}, {NULL, NULL}};
    luaL_newlib(lua, FUNCTIONS);
    return 1;
}

/* Leaves the result on the stack, or else the error, which it reports. */
static bool call_script(lua_State *lua, int arguments) {
    int status = lua_pcall(lua, arguments, 1, 0);
    lua_frames_catch_up(lua);
    if (status != LUA_OK)
        fprintf(stderr, "%s\n", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "the script failed");
    return status == LUA_OK;
}

static void play(lua_State *lua) {
    bool done = false;
    for (lua_Integer frame = 1; !done; frame++) {
        lua_getglobal(lua, "update");
        lua_pushinteger(lua, frame);
        done = call_script(lua, 1) && lua_toboolean(lua, -1);
        lua_pop(lua, 1);
        sleep_until((now_ns() / PERIOD_NS + 1) * PERIOD_NS);
        jd_frame();
    }
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: lua_host SCRIPT\n");
        return 2;
    }
    lua_State *lua = luaL_newstate();
    if (!lua)
        return 1;
    luaL_openlibs(lua);
    luaL_requiref(lua, "host", open_host, true);
    lua_frames_start(lua);
    jd_set_refresh(NULL, (double)SECOND / (double)PERIOD_NS);

    bool loaded = luaL_loadfile(lua, arguments[1]) == LUA_OK;
    if (!loaded)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    loaded = loaded && call_script(lua, 0);
    if (loaded && lua_getglobal(lua, "update") == LUA_TFUNCTION)
        play(lua);
    lua_close(lua);
    return !loaded;
}
