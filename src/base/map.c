#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key) {
    return (size_t)hash_mix(0, key) & (map->capacity - 1);
}

/* The entry that holds `key`, or the free one where it would go. */
static struct map_entry *find(const struct map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

uint64_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? find(map, key)->value : 0;
}

static void grow(struct map *map) {
    struct map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.entries = allocate(grown.capacity * sizeof *grown.entries);
    MAP_EACH (entry, *map)
        *find(&grown, entry->key) = *entry;
    free(map->entries);
    *map = grown;
}

/* Closes the hole by moving later entries of the run back, so that lookups need no tombstones. */
static void remove_entry(struct map *map, struct map_entry *entry) {
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_put(struct map *map, uint64_t key, uint64_t value) {
    if (!value) {
        if (map_get(map, key))
            remove_entry(map, find(map, key));
        return;
    }
    if ((map->count + 1) * 4 > map->capacity * 3)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous) {
    for (size_t at = previous ? (size_t)(previous - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].value)
            return &map->entries[at];
    return NULL;
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = hash_mix(hash, word);
    }
    return hash;
}

uint64_t hash_string(const char *text) {
    return hash_bytes(text, strlen(text));
}
