/* A pool that keeps one copy of each string, so that equal names are equal pointers. A zeroed pool is empty. */
#pragma once

#include "base/map.h"

enum { NAME_MAX_BYTES = 1024 };

struct names {
    struct map by_hash;
    size_t bytes;
};

/* The copy is valid UTF-8 (other bytes become '?'), ends at a NUL or at NAME_MAX_BYTES, and lives until names_free. */
const char *names_add(struct names *names, const char *text, size_t length) __attribute__((returns_nonnull));
const char *names_add_string(struct names *names, const char *text) __attribute__((returns_nonnull));

/* Null if it was never added. */
const char *names_find(const struct names *names, const char *text, size_t length);
void names_free(struct names *names);
