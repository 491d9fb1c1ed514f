/* LuaJIT 2.0 and 2.1 on x86-64. The names of offsets are those of its lj_obj.h, lj_frame.h and lj_jit.h.
 *
 * It is built with references of 8 bytes (GC64, the default since 2019) or of 4. Its releases have no numbers that tell
 * their layouts apart, so the layout is recognised in a running state. */
#pragma once

#include "runtimes/lua/walk.h"

/* What depends on the size of a reference alone. */
struct jd_luajit_width {
    uint8_t reference_bytes;
    uint8_t frame_bytes; /* below a frame's base */
    struct {
        uint8_t global, base, maxstack, stack, cframe;
    } state;
    struct {
        uint8_t nres, state, pc;
    } cframe;
    struct {
        uint8_t size, numparams, sizebc, chunkname, firstline, lineinfo;
    } prototype;
    struct {
        uint8_t ffid, env, pc, upvalues, code;
    } closure;
    struct {
        uint8_t metatable, node, hmask;
    } table;
    struct {
        uint8_t nsnap, ir, nsnapmap, snap, szmcode, mcode, spadjust, traceno;
    } trace;
    uint8_t upvalue_pointer;
};

/* Offsets in the global state, and what changed with them. */
struct jd_luajit_build {
    const struct jd_luajit_width *width;
    uint16_t bc_cfunc_int, vmstate, threshold, registry, hookf, jit_base;
    uint8_t string_text;
    bool locates_snapshots; /* each snapshot may say where its machine code starts */
};

enum jd_luajit_type {
    JD_LUAJIT_STRING = 4,
    JD_LUAJIT_THREAD = 6,
    JD_LUAJIT_PROTOTYPE,
    JD_LUAJIT_FUNCTION,
    JD_LUAJIT_TRACE,
    JD_LUAJIT_TABLE = 11,
    JD_LUAJIT_USERDATA,
};

enum { JD_LUAJIT_SLOT_BYTES = 8 };

extern const struct jd_luajit_width JD_LUAJIT_WIDE, JD_LUAJIT_NARROW;
extern const struct jd_lua_objects jd_luajit_objects;

/* Null for a layout that is not known. */
const struct jd_luajit_build *jd_luajit_build_of(struct jd_memory *memory, const struct jd_luajit_width *width,
                                                 uint64_t global);

static inline uint64_t jd_luajit_reference(struct jd_lua_reader *reader, uint64_t address) {
    return jd_memory_number(&reader->memory, address, reader->luajit->width->reference_bytes);
}

static inline bool jd_luajit_has_type(struct jd_lua_reader *reader, uint64_t object, enum jd_luajit_type type) {
    return jd_memory_u8(&reader->memory, object + reader->luajit->width->reference_bytes + 1) == type;
}

/* What stands in the function's place of the frame at `base`, taken as a closure. */
struct jd_lua_value jd_luajit_frame_function(struct jd_lua_reader *reader, uint64_t base);

bool jd_luajit_read_prototype(struct jd_lua_reader *reader, uint64_t prototype, struct jd_lua_function *function);

/* A compiled trace that is running. */
struct jd_luajit_trace {
    uint64_t global, cframe, anchor;
    uint32_t number;
};

/* Adds the calls that the trace is in at this instruction, down to the call in which it started. Adds none, and
 * returns false, if they cannot be told. */
bool jd_luajit_add_inlined_calls(struct jd_lua_walk *walk, const struct jd_luajit_trace *trace);

void jd_luajit_walk(struct jd_lua_walk *walk);
