/* Exports what a Lua does, with a version that judder does not know. */
#include <unistd.h>

const char lua_ident[] = "$LuaVersion: Lua 5.9.0  Copyright $";

void lua_gettop(void);
void lua_newthread(void);

void lua_gettop(void) {
}
void lua_newthread(void) {
}

int main(void) {
    return usleep(1000);
}
