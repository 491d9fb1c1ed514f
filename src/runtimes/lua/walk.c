#include "runtimes/lua/walk.h"

#include "runtimes/lua/luajit.h"
#include "runtimes/lua/puc.h"

bool jd_lua_can_read(uint32_t release) {
    return release == JD_LUAJIT || jd_puc_build_of(release);
}

void jd_lua_walk(struct jd_lua_walk *walk) {
    walk->count = walk->state_count = 0;
    walk->cut = walk->is_compiling = walk->is_unknown_build = walk->has_hook = walk->lacks_counting_hook = false;
    walk->collector = (struct jd_lua_collector){JD_LUA_COLLECTOR_IDLE, .step = 0};
    walk->reader.puc = jd_puc_build_of(walk->layout->release);
    walk->reader.objects = walk->reader.puc ? &jd_puc_objects : &jd_luajit_objects;
    if (walk->reader.puc)
        jd_puc_walk(walk);
    else if (walk->layout->release == JD_LUAJIT)
        jd_luajit_walk(walk);
    walk->cut |= walk->state_count == JD_LUA_MAX_STATES;
    walk->reader.memory.failed = false;
}
