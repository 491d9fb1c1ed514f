#include "runtimes/lua/luajit.h"

const struct jd_luajit_width JD_LUAJIT_WIDE = {
    .reference_bytes = 8,
    .frame_bytes = 16,
    .state = {.global = 16, .base = 32, .maxstack = 48, .stack = 56, .cframe = 80},
    .cframe = {.nres = 8, .state = 16, .pc = 24},
    .prototype = {.size = 104, .numparams = 10, .sizebc = 12, .chunkname = 64, .firstline = 72, .lineinfo = 80},
    .closure = {.ffid = 10, .env = 16, .pc = 32, .upvalues = 40, .code = 40},
    .table = {.metatable = 32, .node = 40, .hmask = 52},
    .trace = {.nsnap = 10,
              .ir = 32,
              .nsnapmap = 44,
              .snap = 48,
              .szmcode = 84,
              .mcode = 88,
              .spadjust = 102,
              .traceno = 104},
    .upvalue_pointer = 32,
};

const struct jd_luajit_width JD_LUAJIT_NARROW = {
    .reference_bytes = 4,
    .frame_bytes = 8,
    .state = {.global = 8, .base = 16, .maxstack = 32, .stack = 36, .cframe = 48},
    .cframe = {.nres = 16, .state = 24, .pc = 28},
    .prototype = {.size = 64, .numparams = 6, .sizebc = 8, .chunkname = 40, .firstline = 44, .lineinfo = 52},
    .closure = {.ffid = 6, .env = 8, .pc = 16, .upvalues = 20, .code = 24},
    .table = {.metatable = 16, .node = 20, .hmask = 28},
    .trace =
        {.nsnap = 6, .ir = 16, .nsnapmap = 28, .snap = 32, .szmcode = 60, .mcode = 64, .spadjust = 78, .traceno = 80},
    .upvalue_pointer = 16,
};

static const struct jd_luajit_build BUILDS[] = {
    {&JD_LUAJIT_WIDE, 368, 184, 24, 272, 344, 384, 24, true},    /* 2.1 from the end of 2025 */
    {&JD_LUAJIT_WIDE, 360, 184, 24, 272, 336, 376, 24, true},    /* from the end of 2020 */
    {&JD_LUAJIT_WIDE, 352, 176, 24, 264, 328, 368, 24, false},   /* from the middle of 2020 */
    {&JD_LUAJIT_WIDE, 336, 128, 40, 208, 312, 352, 24, false},   /* 2.1.0-beta3 */
    {&JD_LUAJIT_NARROW, 288, 136, 20, 216, 264, 300, 20, true},  /* 2.1 from the end of 2025 */
    {&JD_LUAJIT_NARROW, 280, 136, 20, 216, 256, 292, 20, true},  /* from the middle of 2021 */
    {&JD_LUAJIT_NARROW, 264, 136, 20, 200, 240, 276, 20, true},  /* from the end of 2020 */
    {&JD_LUAJIT_NARROW, 256, 128, 20, 192, 232, 268, 20, false}, /* from the middle of 2020 */
    {&JD_LUAJIT_NARROW, 240, 88, 36, 136, 216, 252, 16, false},  /* 2.1.0-beta1 to beta3 */
    {&JD_LUAJIT_NARROW, 236, 232, 36, 152, 208, 248, 16, false}, /* 2.0 */
};

/* The global state has two instructions in a row that enter a C function, and each gives it 20 slots. */
static bool enters_c_function(uint32_t instruction) {
    enum { C_FUNCTION_SLOTS = 20 };
    return instruction >> 8 == C_FUNCTION_SLOTS && instruction & 0xff;
}

const struct jd_luajit_build *jd_luajit_build_of(struct jd_memory *memory, const struct jd_luajit_width *width,
                                                 uint64_t global) {
    for (const struct jd_luajit_build *build = BUILDS; build < BUILDS + sizeof BUILDS / sizeof *BUILDS; build++) {
        uint64_t pair = build->width == width ? jd_memory_u64(memory, global + build->bc_cfunc_int) : 0;
        if (enters_c_function((uint32_t)pair) && enters_c_function((uint32_t)(pair >> 32)))
            return build;
    }
    return NULL;
}
