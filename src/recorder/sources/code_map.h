/* Which library lay at which address of a process, and when. */
#pragma once

#include "base/map.h"
#include "recorder/batch/batch.h"
#include "recorder/launch/clock.h"
#include "recorder/sources/rings.h"

/* The scratch stack has room for this many frames more than unwinding gives. */
enum { RAW_STACK_SPARE_FRAMES = 32 };

/* The files of all recorded processes, each opened once, and the unwinder that knows them. */
struct code_library {
    struct map binaries;
    struct map perf_maps; /* by pid */
    size_t max_open;
    struct unwinder *unwinder;
    struct raw_stack *scratch;
    struct raw_stack *interleaved; /* another, for a stack with a script's frames */
};

void code_library_start(struct code_library *library);
void code_library_free(struct code_library *library);

struct mapping {
    uint32_t version;
    uint64_t start, end, bias;
    int64_t load_ns, unload_ns;
    const struct binary *binary;
};

/* A zeroed one is empty. */
struct code_map {
    uint16_t narrow_machine; /* as in the segment's header */
    uint32_t changes;
    uint32_t pid;
    ARRAY(struct mapping) mappings; /* as in the segment's table */
    ARRAY(uint32_t) order;          /* their indices, those in use first */
};

void code_map_refresh(struct code_map *map, struct code_library *library, const struct segment_view *view, uint32_t pid,
                      struct tick_clock *clock);

/* For a process whose segment lists none. */
void code_map_survey(struct code_map *map, struct code_library *library, uint32_t pid);
void code_map_free(struct code_map *map);

/* These return the library's scratch stack, which lasts until the next call. */
const struct raw_stack *code_map_unwind(struct code_map *map, struct code_library *library,
                                        const struct stack_copy *copy, int64_t time_ns);
const struct raw_stack *code_map_locate(struct code_map *map, struct code_library *library, uint64_t address,
                                        int64_t time_ns);
