/* Which binary lay at which address of a process, and when. */
#pragma once

#include "recorder/unwinding/jit_code.h"
#include "recorder/unwinding/open_binaries.h"

struct mapping {
    struct module_range range;
    const struct binary *binary;
};

/* A zeroed one is empty. */
struct code_map {
    ARRAY(struct mapping) mappings; /* by module index */
    ARRAY(uint32_t) search_order;   /* module indices; each hit moves one towards the front */
    struct file_view files;
    struct jit_code jit;
    char *preloads; /* the value of LD_PRELOAD; null until the first module comes */
};

/* Opens the module's file, unless it is open already. */
void code_map_change(struct code_map *map, struct open_binaries *binaries, uint32_t pid,
                     const struct module_change *module);
void code_map_free(struct code_map *map);

struct code_lookup {
    struct code_map *map;
    int64_t time_ns;
};

/* Their context is a struct code_lookup. */
binary_finder code_map_find;
jit_finder code_map_find_jit;
struct code_address code_map_locate(struct code_map *map, uint64_t address, int64_t time_ns);

/* Names the frames that lie in no module, in `names`. Any that have no name yet get the process's perf-PID.map for a
 * binary, which may name them later. */
void code_map_name_jit_frames(const struct code_lookup *lookup, struct open_binaries *binaries, struct catalog *names,
                              uint32_t pid, struct raw_stack *stack);
