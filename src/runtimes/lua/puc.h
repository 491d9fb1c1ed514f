/* PUC-Rio's Lua, 5.1 to 5.4, with 64-bit pointers. The names of offsets are those of its lstate.h and lobject.h. */
#pragma once

#include "runtimes/lua/walk.h"

enum { JD_PUC_5_2 = 50200, JD_PUC_5_4 = 50400, JD_PUC_VALUE_BYTES = 16 };

/* In the header of every object. */
enum { JD_PUC_TYPE = 8, JD_PUC_MARK = 9 };

struct jd_puc_state_offsets {
    uint8_t size, global, ci, base_ci, error_jump, hook;
};

/* What stays the same within one version, such as 5.4. */
struct jd_puc_version {
    struct {
        uint8_t registry, gcstate, gckind, sweepgc, gray;
        uint8_t step, in_use; /* GCthreshold and totalbytes in 5.1; later, totalbytes and GCdebt */
    } global;
    struct {
        uint8_t pause, propagate, black_mask;
    } collector;
    struct {
        uint8_t func, base, savedpc;
    } call;
    struct {
        uint8_t type, numparams, code, sizecode, lineinfo, source, linedefined;
        uint8_t locvars, sizelocvars, upvalues, sizeupvalues, upvalue_bytes;
    } prototype;
    struct {
        uint8_t nupvalues, body; /* the prototype or the C function, which the upvalues follow */
    } closure;
    struct {
        uint8_t size, key_tag;
    } node;
    uint8_t upvalue_pointer, userdata_metatable;
};

struct jd_puc_build {
    uint32_t first_release, last_release;
    const struct jd_puc_version *version;
    struct jd_puc_state_offsets state;
    struct {
        uint8_t metatable, node;
    } table;
    uint8_t string_text;
};

extern const struct jd_lua_objects jd_puc_objects;

/* Null for a release whose layout is not known. */
const struct jd_puc_build *jd_puc_build_of(uint32_t release);

void jd_puc_walk(struct jd_lua_walk *walk);
