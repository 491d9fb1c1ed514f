#include "recorder/unwinding/code_map.h"

#include "recorder/symbols/kernel.h"
#include "recorder/unwinding/preloads.h"

void code_map_change(struct code_map *map, struct open_binaries *binaries, uint32_t pid,
                     const struct module_change *module) {
    while (map->mappings.count <= module->index) {
        ARRAY_PUSH(map->search_order, (uint32_t)map->mappings.count);
        ARRAY_PUSH(map->mappings, (struct mapping){0});
    }
    if (!map->preloads)
        map->preloads = read_preloads(pid);
    struct mapping *mapping = &map->mappings.items[module->index];
    /* By the time a library is unloaded, its path may lead to another file, or to none. */
    bool is_unload = mapping->range.start == module->range.start && mapping->range.end == module->range.end &&
                     mapping->range.unload_ns == TIME_MAX && module->range.unload_ns != TIME_MAX;
    mapping->range = module->range;
    if (!module->path)
        mapping->binary = NULL;
    else if (!is_unload)
        mapping->binary =
            open_binaries_find(binaries, pid, map->files, module, is_among_preloads(map->preloads, module->path));
}

void code_map_free(struct code_map *map) {
    ARRAY_FREE(map->mappings);
    ARRAY_FREE(map->search_order);
    free(map->preloads);
    jit_code_free(&map->jit);
}

const struct binary *code_map_find(void *context, uint64_t pc, uint64_t *bias) {
    const struct code_lookup *lookup = context;
    uint32_t *order = lookup->map->search_order.items;
    for (size_t place = 0; place < lookup->map->search_order.count; place++) {
        uint32_t index = order[place];
        const struct mapping *mapping = &lookup->map->mappings.items[index];
        if (!module_range_holds(&mapping->range, pc, lookup->time_ns))
            continue;
        order[place] = order[place / 2];
        order[place / 2] = index;
        *bias = mapping->range.bias;
        return mapping->binary;
    }
    return NULL;
}

struct code_address code_map_locate(struct code_map *map, uint64_t address, int64_t time_ns) {
    uint64_t bias = 0;
    const struct binary *binary = code_map_find(&(struct code_lookup){map, time_ns}, address, &bias);
    return (struct code_address){binary, binary ? address - bias : address};
}

bool code_map_find_jit(void *context, uint64_t pc, struct jit_function *function) {
    const struct code_lookup *lookup = context;
    return jit_code_find(&lookup->map->jit, pc, lookup->time_ns, function);
}

void code_map_name_jit_frames(const struct code_lookup *lookup, struct open_binaries *binaries, struct catalog *names,
                              uint32_t pid, struct raw_stack *stack) {
    struct jit_code *jit = &lookup->map->jit;
    /* While no module is known, ordinary code lies outside the modules too. */
    if (!lookup->map->mappings.count || !jit_code_name_frames(jit, names, lookup->time_ns, stack))
        return;
    jit_files_search(&jit->files, pid);
    jit_code_name_frames(jit, names, lookup->time_ns, stack);
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        if (!stack->frames[depth].binary && !is_kernel_address(stack->frames[depth].address))
            stack->frames[depth].binary = open_binaries_perf_map(binaries, pid);
}
