#include "recorder/sources/code_map.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/batch/interleave.h"
#include "recorder/launch/process_maps.h"
#include "recorder/symbols/kernel.h"

enum { MAX_BINARIES = 8192, MAX_PERF_MAPS = 1024, MAX_FRAMES = 192 };

void code_library_start(struct code_library *library) {
    struct rlimit files = {0, 0};
    getrlimit(RLIMIT_NOFILE, &files);
    library->max_open = (size_t)(files.rlim_cur / 2);
    library->unwinder = unwinder_new();
    library->scratch = allocate(raw_stack_size(MAX_FRAMES + RAW_STACK_SPARE_FRAMES));
    library->interleaved = allocate(raw_stack_size(INTERLEAVED_MAX_FRAMES));
}

void code_library_free(struct code_library *library) {
    if (library->unwinder)
        unwinder_free(library->unwinder);
    MAP_EACH (entry, library->binaries)
        binary_close(map_entry_pointer(entry));
    map_free(&library->binaries);
    MAP_EACH (entry, library->perf_maps)
        binary_close(map_entry_pointer(entry));
    map_free(&library->perf_maps);
    free(library->scratch);
    free(library->interleaved);
}

/* With no build id, only the file itself tells one build from the next. */
static uint64_t identity_of(const char *path, const struct jd_module *module) {
    uint64_t identity = hash_mix(hash_string(path), hash_bytes(module->build_id, module->build_id_size));
    struct stat file;
    if (!module->build_id_size && !stat(path, &file))
        identity =
            hash_mix(hash_mix(identity, file.st_ino), (uint64_t)(file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec));
    return identity;
}

static const struct binary *binary_for(struct code_library *library, const char *path, const struct jd_module *module,
                                       uint32_t pid) {
    uint64_t identity = identity_of(path, module);
    struct binary *binary = map_get_pointer(&library->binaries, identity);
    if (binary || library->binaries.count == MAX_BINARIES)
        return binary;
    bool may_open = library->binaries.count < library->max_open;
    binary = binary_open(path, may_open ? path : "", module->build_id, module->build_id_size);
    if (binary->fd < 0 && may_open) {
        /* The process may have a root of its own, as in a container. */
        char inside[PATH_MAX];
        snprintf(inside, sizeof inside, "/proc/%u/root%s", pid, path);
        binary_close(binary);
        binary = binary_open(path, inside, module->build_id, module->build_id_size);
    }
    map_put_pointer(&library->binaries, identity, binary);
    return binary;
}

void code_map_refresh(struct code_map *map, struct code_library *library, const struct segment_view *view, uint32_t pid,
                      struct tick_clock *clock) {
    map->pid = pid;
    uint32_t machine = SHARED_LOAD(view->memory->header.narrow_machine);
    map->narrow_machine = machine == EM_386 || machine == EM_ARM ? (uint16_t)machine : 0;
    uint32_t changes = SHARED_LOAD(view->memory->header.module_changes);
    if (changes == map->changes)
        return;
    map->changes = changes;
    uint32_t count = SHARED_LOAD(view->memory->header.module_count);
    for (uint32_t index = 0; index < count && index < JD_MAX_MODULES; index++) {
        if (index == map->mappings.count) {
            ARRAY_PUSH(map->mappings, (struct mapping){0});
            ARRAY_PUSH(map->order, index);
        }
        struct mapping *mapping = &map->mappings.items[index];
        struct jd_module module;
        char path[NAME_MAX_BYTES];
        if (SHARED_LOAD(view->memory->modules[index].version) == mapping->version ||
            !read_module(view, index, &module) || !read_site(view, module.path, path, sizeof path))
            continue;
        /* The change may be newer than the clock's last reading, and would be dated too early. */
        tick_clock_update(clock);
        *mapping = (struct mapping){module.version,
                                    module.start,
                                    module.end,
                                    module.bias,
                                    tick_clock_to_ns(clock, module.load_ticks),
                                    module.unload_ticks ? tick_clock_to_ns(clock, module.unload_ticks) : TIME_MAX,
                                    binary_for(library, path, &module, pid)};
    }
}

struct survey {
    struct code_map *map;
    struct code_library *library;
    uint32_t pid;
};

static void add_surveyed(void *context, const char *path, const struct jd_module *module) {
    struct survey *survey = context;
    struct code_map *map = survey->map;
    if (map->mappings.count == JD_MAX_MODULES)
        return;
    ARRAY_PUSH(map->order, (uint32_t)map->mappings.count);
    ARRAY_PUSH(map->mappings, (struct mapping){0, module->start, module->end, module->bias, 0, TIME_MAX,
                                               binary_for(survey->library, path, module, survey->pid)});
}

void code_map_survey(struct code_map *map, struct code_library *library, uint32_t pid) {
    map->pid = pid;
    map->mappings.count = map->order.count = 0;
    list_process_modules(pid, add_surveyed, &(struct survey){map, library, pid});
}

void code_map_free(struct code_map *map) {
    ARRAY_FREE(map->mappings);
    ARRAY_FREE(map->order);
}

struct lookup {
    struct code_map *map;
    int64_t time_ns;
};

static const struct binary *find_binary(void *context, uint64_t pc, uint64_t *bias) {
    const struct lookup *lookup = context;
    uint32_t *order = lookup->map->order.items;
    for (size_t place = 0; place < lookup->map->order.count; place++) {
        uint32_t index = order[place];
        const struct mapping *mapping = &lookup->map->mappings.items[index];
        if (pc < mapping->start || pc >= mapping->end || lookup->time_ns < mapping->load_ns ||
            lookup->time_ns > mapping->unload_ns)
            continue;
        order[place] = order[place / 2];
        order[place / 2] = index;
        *bias = mapping->bias;
        return mapping->binary;
    }
    return NULL;
}

static const struct binary *perf_map_of(struct code_library *library, uint32_t pid) {
    struct binary *binary = map_get_pointer(&library->perf_maps, pid);
    if (binary || !pid || library->perf_maps.count == MAX_PERF_MAPS)
        return binary;
    char process[32], path[32], location[96];
    snprintf(process, sizeof process, "/proc/%u", pid);
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    snprintf(location, sizeof location, "%s/root%s", process, path);
    struct stat status;
    binary = binary_of_perf_map(path, location, stat(process, &status) ? 0 : status.st_uid);
    map_put_pointer(&library->perf_maps, pid, binary);
    return binary;
}

const struct raw_stack *code_map_unwind(struct code_map *map, struct code_library *library,
                                        const struct stack_copy *copy, int64_t time_ns) {
    struct raw_stack *stack = library->scratch;
    struct stack_copy told = *copy;
    told.narrow_machine = map->narrow_machine;
    stack->depth = (uint32_t)unwind(library->unwinder, &told, find_binary, &(struct lookup){map, time_ns},
                                    stack->frames, MAX_FRAMES, &stack->whole);
    /* A process whose libraries are not known has all of its code outside them. */
    for (uint32_t depth = 0; map->order.count && depth < stack->depth; depth++)
        if (!stack->frames[depth].binary && !is_kernel_address(stack->frames[depth].address))
            stack->frames[depth].binary = perf_map_of(library, map->pid);
    return stack;
}

const struct raw_stack *code_map_locate(struct code_map *map, struct code_library *library, uint64_t address,
                                        int64_t time_ns) {
    struct raw_stack *stack = library->scratch;
    uint64_t bias = 0;
    const struct binary *binary = find_binary(&(struct lookup){map, time_ns}, address, &bias);
    stack->frames[0] = (struct code_address){binary, binary ? address - bias : address};
    stack->depth = 1;
    stack->whole = false;
    return stack;
}
