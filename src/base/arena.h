/* Memory for many small things that all go at once. What it gives out never moves. A zeroed one is empty. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_page *page;
    size_t bytes; /* taken from the system */
};

/* Aligned for any integer or pointer. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));

/* Copies up to a NUL or to `length` bytes. */
const char *arena_copy_text(struct arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));

void arena_free(struct arena *arena);
