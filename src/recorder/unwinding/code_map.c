#include "recorder/unwinding/code_map.h"

#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/units.h"
#include "recorder/symbols/kernel.h"
#include "recorder/unwinding/preloads.h"

enum { MAX_BINARIES = 8192, MAX_PERF_MAPS = 1024 };

void open_binaries_free(struct open_binaries *binaries) {
    MAP_EACH (entry, binaries->by_identity)
        binary_close(map_entry_pointer(entry));
    map_free(&binaries->by_identity);
    MAP_EACH (entry, binaries->perf_maps)
        binary_close(map_entry_pointer(entry));
    map_free(&binaries->perf_maps);
}

/* With no build id, only the file's inode and date tell one build from the next. */
static uint64_t identity_of(const struct module_change *module) {
    uint64_t identity = hash_mix(hash_string(module->path), hash_bytes(module->build_id, module->build_id_size));
    struct stat file;
    if (!module->build_id_size && !stat(module->path, &file))
        identity =
            hash_mix(hash_mix(identity, file.st_ino), (uint64_t)(file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec));
    return identity;
}

static const struct binary *binary_for(struct open_binaries *binaries, uint32_t pid, const struct module_change *module,
                                       bool is_preloaded) {
    uint64_t identity = hash_mix(identity_of(module), is_preloaded);
    struct binary *binary = map_get_pointer(&binaries->by_identity, identity);
    if (binary || binaries->by_identity.count == MAX_BINARIES)
        return binary;
    struct rlimit files = {0, 0};
    getrlimit(RLIMIT_NOFILE, &files);
    bool may_open = binaries->by_identity.count < files.rlim_cur / 2;
    binary = binary_open(module->path, may_open ? module->path : "", module->build_id, module->build_id_size);
    if (binary->fd < 0 && may_open) {
        /* The process may have a root of its own, as in a container. */
        char inside[PATH_MAX];
        snprintf(inside, sizeof inside, "/proc/%u/root%s", pid, module->path);
        binary_close(binary);
        binary = binary_open(module->path, inside, module->build_id, module->build_id_size);
    }
    binary->is_preloaded = is_preloaded;
    map_put_pointer(&binaries->by_identity, identity, binary);
    return binary;
}

void code_map_change(struct code_map *map, struct open_binaries *binaries, uint32_t pid,
                     const struct module_change *module) {
    while (map->mappings.count <= module->index) {
        ARRAY_PUSH(map->search_order, (uint32_t)map->mappings.count);
        ARRAY_PUSH(map->mappings, (struct mapping){0});
    }
    if (!map->preloads)
        map->preloads = read_preloads(pid);
    const struct binary *binary =
        module->path ? binary_for(binaries, pid, module, is_among_preloads(map->preloads, module->path)) : NULL;
    map->mappings.items[module->index] = (struct mapping){module->range, binary};
}

void code_map_free(struct code_map *map) {
    ARRAY_FREE(map->mappings);
    ARRAY_FREE(map->search_order);
    free(map->preloads);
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

static const struct binary *perf_map_of(struct open_binaries *binaries, uint32_t pid) {
    struct binary *binary = map_get_pointer(&binaries->perf_maps, pid);
    if (binary || !pid || binaries->perf_maps.count == MAX_PERF_MAPS)
        return binary;
    char process[32], path[32], location[96];
    snprintf(process, sizeof process, "/proc/%u", pid);
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    snprintf(location, sizeof location, "%s/root%s", process, path);
    struct stat status;
    binary = binary_of_perf_map(path, location, stat(process, &status) ? 0 : status.st_uid);
    map_put_pointer(&binaries->perf_maps, pid, binary);
    return binary;
}

void code_map_mark_jit_frames(const struct code_map *map, struct open_binaries *binaries, uint32_t pid,
                              struct raw_stack *stack) {
    /* While no module is known, ordinary code lies outside the modules too. */
    for (uint32_t depth = 0; map->mappings.count && depth < stack->depth; depth++)
        if (!stack->frames[depth].binary && !is_kernel_address(stack->frames[depth].address))
            stack->frames[depth].binary = perf_map_of(binaries, pid);
}
