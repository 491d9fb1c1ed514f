/* Names JIT code from the perf-PID.map files that its compilers write: lines of "START SIZE name", in hex. */
#pragma once

#include "base/array.h"
#include "recorder/symbols/binary.h"
#include "recorder/symbols/function_name.h"

enum { PERF_MAPS_HELD = 4 };

struct perf_map {
    const struct binary *binary;
    uint64_t read_bytes, inode;
    ARRAY(struct perf_map_line) lines;
};

/* The files used last, in bounded memory. A zeroed one is empty. */
struct perf_maps {
    struct perf_map held[PERF_MAPS_HELD];
};

/* Reads what has been added to the file first. Of two lines for one address, the later counts. */
bool perf_map_find(struct perf_maps *maps, const struct binary *binary, uint64_t address, struct name_text *name,
                   uint64_t *start);
void perf_maps_free(struct perf_maps *maps);
