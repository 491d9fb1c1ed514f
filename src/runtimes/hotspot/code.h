/* HotSpot's code cache: the blob of code at an address, and the methods that were compiled into it there. */
#pragma once

#include "runtimes/hotspot/layout.h"

struct jd_hotspot_blob {
    uint64_t address;
    uint64_t code;        /* its first instruction */
    uint64_t frame_bytes; /* with the return address; 0 for a stub with no fixed frame */
};

/* Reads the bounds of the heaps. Call it before the rest. */
void jd_hotspot_open_heaps(struct jd_hotspot *vm);

bool jd_hotspot_is_code(const struct jd_hotspot *vm, uint64_t pc);
bool jd_hotspot_find_blob(struct jd_hotspot *vm, uint64_t pc, struct jd_hotspot_blob *blob);

/* Whether the blob's name begins so. */
bool jd_hotspot_blob_is(struct jd_hotspot *vm, const struct jd_hotspot_blob *blob, const char *prefix);

/* A position in a method is the index of a bytecode, the address of one, or this. */
enum { JD_HOTSPOT_NO_POSITION = 1 << 16 };

/* Takes methods innermost first. Returns false to end the walk. */
struct jd_hotspot_visitor {
    bool (*visit)(void *context, struct jd_hotspot *vm, uint64_t method, uint64_t position, uint64_t anchor);
    void *context;
};

struct jd_hotspot_frame {
    uint64_t pc, sp, fp;
    bool is_interrupted; /* else `pc` is a return address */
};

/* Visits the method that the frame runs and those inlined into it; none for a stub. Returns as the visitor did. */
bool jd_hotspot_visit_compiled(struct jd_hotspot *vm, const struct jd_hotspot_blob *blob,
                               const struct jd_hotspot_frame *frame, const struct jd_hotspot_visitor *visitor,
                               uint64_t anchor);
