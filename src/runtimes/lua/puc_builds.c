#include "runtimes/lua/puc.h"

static const struct jd_puc_version LUA_5_1 = {
    .global = {.registry = 160, .step = 112, .in_use = 120, .gcstate = 33, .sweepgc = 48, .gray = 56},
    .collector = {.pause = 0, .propagate = 1, .black_mask = 1 << 2},
    .call = {.func = 8, .base = 0, .savedpc = 24},
    .prototype = {.type = 9,
                  .numparams = 113,
                  .code = 24,
                  .sizecode = 80,
                  .lineinfo = 40,
                  .source = 64,
                  .linedefined = 96,
                  .locvars = 48,
                  .sizelocvars = 92,
                  .upvalues = 56,
                  .sizeupvalues = 72,
                  .upvalue_bytes = 8},
    .closure = {.nupvalues = 11, .body = 32},
    .node = {.size = 40, .key_tag = 24},
    .upvalue_pointer = 16,
    .userdata_metatable = 16,
};

static const struct jd_puc_version LUA_5_2 = {
    .global = {.registry = 64, .step = 16, .in_use = 24, .gcstate = 85, .gckind = 86, .sweepgc = 112, .gray = 128},
    .collector = {.pause = 5, .propagate = 0, .black_mask = 1 << 2},
    .call = {.func = 0, .base = 48, .savedpc = 56},
    .prototype = {.type = 9,
                  .numparams = 120,
                  .code = 24,
                  .sizecode = 88,
                  .lineinfo = 40,
                  .source = 72,
                  .linedefined = 104,
                  .locvars = 48,
                  .sizelocvars = 100,
                  .upvalues = 56,
                  .sizeupvalues = 80,
                  .upvalue_bytes = 16},
    .closure = {.nupvalues = 10, .body = 24},
    .node = {.size = 40, .key_tag = 24},
    .upvalue_pointer = 16,
    .userdata_metatable = 16,
};

static const struct jd_puc_version LUA_5_3 = {
    .global = {.registry = 64, .step = 16, .in_use = 24, .gcstate = 85, .gckind = 86, .sweepgc = 96, .gray = 112},
    .collector = {.pause = 7, .propagate = 0, .black_mask = 1 << 2},
    .call = {.func = 0, .base = 32, .savedpc = 40},
    .prototype = {.type = 9,
                  .numparams = 10,
                  .code = 56,
                  .sizecode = 24,
                  .lineinfo = 72,
                  .source = 104,
                  .linedefined = 40,
                  .locvars = 80,
                  .sizelocvars = 36,
                  .upvalues = 88,
                  .sizeupvalues = 16,
                  .upvalue_bytes = 16},
    .closure = {.nupvalues = 10, .body = 24},
    .node = {.size = 32, .key_tag = 24},
    .upvalue_pointer = 0,
    .userdata_metatable = 16,
};

static const struct jd_puc_version LUA_5_4 = {
    .global = {.registry = 64, .step = 16, .in_use = 24, .gcstate = 101, .gckind = 102, .sweepgc = 120, .gray = 136},
    .collector = {.pause = 8, .propagate = 0, .black_mask = 1 << 5},
    .call = {.func = 0, .savedpc = 32},
    .prototype = {.type = 10,
                  .numparams = 10,
                  .code = 64,
                  .sizecode = 24,
                  .lineinfo = 88,
                  .source = 112,
                  .linedefined = 44,
                  .locvars = 104,
                  .sizelocvars = 36,
                  .upvalues = 80,
                  .sizeupvalues = 16,
                  .upvalue_bytes = 16},
    .closure = {.nupvalues = 10, .body = 24},
    .node = {.size = 24, .key_tag = 9},
    .upvalue_pointer = 16,
    .userdata_metatable = 24,
};

/* The offsets in a state are: its size, global, ci, base_ci, error_jump and hook. Those in a table: metatable and node.
 */
static const struct jd_puc_build BUILDS[] = {
    {50100, 50199, &LUA_5_1, {184, 32, 40, 80, 168, 112}, {16, 32}, .string_text = 24},
    {50201, 50203, &LUA_5_2, {208, 24, 32, 128, 112, 88}, {16, 32}, .string_text = 24},
    {50204, 50299, &LUA_5_2, {208, 24, 32, 128, 112, 88}, {40, 24}, .string_text = 24},
    {50300, 50300, &LUA_5_3, {208, 24, 32, 96, 88, 168}, {40, 24}, .string_text = 32},
    {50301, 50399, &LUA_5_3, {208, 24, 32, 96, 88, 168}, {40, 24}, .string_text = 24},
    {50400, 50400, &LUA_5_4, {200, 24, 32, 96, 88, 160}, {40, 24}, .string_text = 24},
    {50401, 50402, &LUA_5_4, {192, 24, 32, 88, 80, 152}, {40, 24}, .string_text = 24},
    {50403, 50499, &LUA_5_4, {200, 24, 32, 96, 88, 160}, {40, 24}, .string_text = 24},
};

const struct jd_puc_build *jd_puc_build_of(uint32_t release) {
    for (const struct jd_puc_build *build = BUILDS; build < BUILDS + sizeof BUILDS / sizeof *BUILDS; build++)
        if (release >= build->first_release && release <= build->last_release)
            return build;
    return NULL;
}
