/* The module `host`, for any Lua. With -DPROGRAM it is also a program that runs a script: host [-u] SCRIPT. With -u
 * the script is not in a protected call. It knows nothing of judder but frames. */
#include <judder.h>
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int luaopen_host(lua_State *lua);

static int host_sleep(lua_State *lua) {
    nanosleep(&(struct timespec){0, (long)(luaL_checknumber(lua, 1) * 1e9)}, NULL);
    return 0;
}

static int host_frame(lua_State *lua) {
    (void)lua;
    jd_frame();
    return 0;
}

static int host_call(lua_State *lua) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 0);
    return 0;
}

static int host_resume(lua_State *lua) {
    lua_State *coroutine = lua_tothread(lua, 1);
#if LUA_VERSION_NUM >= 504
    int results = 0;
    lua_resume(coroutine, lua, 0, &results);
#elif LUA_VERSION_NUM >= 502
    lua_resume(coroutine, lua, 0);
#else
    lua_resume(coroutine, 0);
#endif
    return 0;
}

static lua_State *new_state(void) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "preload");
    lua_pushcfunction(lua, luaopen_host);
    lua_setfield(lua, -2, "host");
    lua_settop(lua, 0);
    return lua;
}

static void *run_text(void *text) {
    lua_State *lua = new_state();
    if (luaL_loadbuffer(lua, text, strlen(text), "=other") || lua_pcall(lua, 0, 0, 0))
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return NULL;
}

static int host_run_in_new_state(lua_State *lua) {
    run_text((void *)luaL_checkstring(lua, 1));
    return 0;
}

static int host_run_in_new_thread(lua_State *lua) {
    pthread_t thread;
    if (!pthread_create(&thread, NULL, run_text, (void *)luaL_checkstring(lua, 1)))
        pthread_join(thread, NULL);
    return 0;
}

int luaopen_host(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {
        {"sleep", host_sleep},
        {"frame", host_frame},
        {"call", host_call},
        {"resume", host_resume},
        {"run_in_new_state", host_run_in_new_state},
        {"run_in_new_thread", host_run_in_new_thread},
    };
    lua_newtable(lua);
    for (size_t index = 0; index < sizeof FUNCTIONS / sizeof *FUNCTIONS; index++) {
        lua_pushcfunction(lua, FUNCTIONS[index].func);
        lua_setfield(lua, -2, FUNCTIONS[index].name);
    }
    return 1;
}

#ifdef PROGRAM
int main(int count, char **arguments) {
    lua_State *lua = new_state();
    int status = luaL_loadfile(lua, arguments[count - 1]);
    if (!status && !strcmp(arguments[1], "-u"))
        lua_call(lua, 0, 0);
    else if (!status)
        status = lua_pcall(lua, 0, 0, 0);
    if (status)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return status;
}
#endif
