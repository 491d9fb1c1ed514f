/* Walks the Java frames of a HotSpot thread on x86-64, from the thread itself or from outside while it is blocked. */
#pragma once

#include "runtimes/hotspot/code.h"

/* Where a signal interrupted the thread. */
struct jd_hotspot_registers {
    uint64_t pc, sp, fp;
    uint64_t r13; /* in the interpreter: the running bytecode, or the caller's stack pointer while a frame is set up */
};

/* Prepares `vm`, which has its layout and memory, to walk a thread. Returns false if that is no Java thread. */
bool jd_hotspot_open(struct jd_hotspot *vm, uint64_t thread);

/* `registers` is null for a blocked thread. Returns false if outer frames were left out. */
bool jd_hotspot_walk(struct jd_hotspot *vm, uint64_t thread, const struct jd_hotspot_registers *registers,
                     const struct jd_hotspot_visitor *visitor);
