/* A hash map from 64-bit keys to non-zero 64-bit values or pointers. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint64_t value; /* 0 in a free entry */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* Returns 0 for a key that is absent. */
uint64_t map_get(const struct map *map, uint64_t key);
/* A value of 0 removes the key. */
void map_put(struct map *map, uint64_t key, uint64_t value);
void map_free(struct map *map);

static inline void *map_get_pointer(const struct map *map, uint64_t key) {
    return (void *)(uintptr_t)map_get(map, key);
}

static inline void map_put_pointer(struct map *map, uint64_t key, const void *value) {
    map_put(map, key, (uintptr_t)value);
}

static inline void *map_entry_pointer(const struct map_entry *entry) {
    return (void *)(uintptr_t)entry->value;
}

/* The entry in use after `previous`, or the first after NULL; NULL at the end. */
struct map_entry *map_next(const struct map *map, struct map_entry *previous);

/* Visits each entry. No key may be added or removed meanwhile. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declared name
#define MAP_EACH(entry, map) for (struct map_entry *entry = NULL; (entry = map_next(&(map), entry));)

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ (hash >> 29)) * 0xBF58476D1CE4E5B9u + value + 1;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 31);
}

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_string(const char *text);
