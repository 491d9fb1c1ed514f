#include "model/catalog.h"

#include <string.h>

#include "base/array.h"

size_t catalog_bytes(const struct catalog *catalog) {
    size_t entries = catalog->names.by_hash.capacity + catalog->locations.capacity + catalog->stacks.capacity;
    return catalog->names.bytes + catalog->arena.bytes + entries * sizeof(struct map_entry);
}

static bool is_full(const struct catalog *catalog) {
    return catalog->limit_bytes && catalog_bytes(catalog) > catalog->limit_bytes;
}

const char *catalog_name(struct catalog *catalog, const char *text, size_t length) {
    if (!is_full(catalog))
        return names_add(&catalog->names, text, length);
    const char *known = names_find(&catalog->names, text, length);
    return known ? known : names_add_string(&catalog->names, "(too many names)");
}

/* `item` has no padding with stray bytes in it, so that it can be hashed and compared whole. */
static const void *keep_once(struct catalog *catalog, struct map *map, const void *item, size_t size) {
    for (uint64_t key = hash_bytes(item, size);; key++) {
        const void *known = map_get_pointer(map, key);
        if (known && !memcmp(known, item, size))
            return known;
        if (known)
            continue;
        if (!is_full(catalog)) {
            known = arena_copy(&catalog->arena, item, size);
            map_put_pointer(map, key, known);
        }
        return known;
    }
}

const struct location *catalog_location(struct catalog *catalog, const struct location *location) {
    /* Where pointers have 32 bits, there may be padding after the last member. */
    struct location clean;
    memset(&clean, 0, sizeof clean);
    memcpy(&clean, location, offsetof(struct location, function_file) + sizeof clean.function_file);
    return keep_once(catalog, &catalog->locations, &clean, sizeof clean);
}

const struct stack *catalog_stack(struct catalog *catalog, const struct stack *caller, const struct location *location,
                                  bool incomplete) {
    if (!location || (caller && caller->depth >= STACK_MAX_DEPTH))
        return caller;
    struct stack frame;
    memset(&frame, 0, sizeof frame);
    frame.caller = caller;
    frame.location = location;
    frame.depth = caller ? caller->depth + 1 : 1;
    frame.incomplete = caller ? caller->incomplete : incomplete;
    const struct stack *kept = keep_once(catalog, &catalog->stacks, &frame, sizeof frame);
    return kept ? kept : caller;
}

void catalog_free(struct catalog *catalog) {
    names_free(&catalog->names);
    map_free(&catalog->locations);
    map_free(&catalog->stacks);
    arena_free(&catalog->arena);
}

uint64_t function_key(const struct location *location) {
    /* A function that is inlined in several places is one function, and so are the clones that a compiler makes. */
    const char *file = function_file(location);
    uint64_t place = file[0] ? hash_mix((uintptr_t)file, location->function_line) : location->entry;
    if (location->flags & LOCATION_SCRIPT)
        place = hash_mix(place, location->entry);
    return hash_mix(hash_mix((uintptr_t)location->function, (uintptr_t)location->module), place);
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool location_is_system(const struct location *location) {
    static const char *const PREFIXES[] = {"libc.so",     "libm.so", "ld-linux",   "libstdc++.so",
                                           "libgcc_s.so", "[vdso]",  KERNEL_MODULE};
    const char *name = base_name(location->module);
    for (size_t index = 0; index < COUNT_OF(PREFIXES); index++)
        if (!strncmp(name, PREFIXES[index], strlen(PREFIXES[index])))
            return true;
    return location->flags & LOCATION_WINE;
}

bool location_is_jit(const struct location *location) {
    return !strcmp(location->module, JIT_MODULE);
}

bool location_is_in_script(const struct location *location) {
    static const char *const LIBRARIES[] = {"[",     "System.", "Microsoft.", "Interop+",
                                            "java.", "javax.",  "jdk.",       "sun."};
    /* A built-in function has no line. */
    if (!location_is_jit(location))
        return location->flags & LOCATION_SCRIPT && location->line;
    for (size_t index = 0; index < COUNT_OF(LIBRARIES); index++)
        if (!strncmp(location->function, LIBRARIES[index], strlen(LIBRARIES[index])))
            return false;
    return strncmp(location->file, "node:", strlen("node:")) != 0;
}
