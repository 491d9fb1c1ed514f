#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { FIRST_PAGE_BYTES = 2 << 10, LARGEST_PAGE_BYTES = 64 << 10 };

struct arena_page {
    struct arena_page *older;
    size_t used, size;
    uint64_t words[];
};

static char *take(struct arena *arena, size_t size) {
    size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if (!arena->page || arena->page->size - arena->page->used < size) {
        size_t page_size =
            size + (arena->bytes < LARGEST_PAGE_BYTES ? arena->bytes + FIRST_PAGE_BYTES : LARGEST_PAGE_BYTES);
        struct arena_page *page = reallocate(NULL, 1, sizeof *page + page_size);
        *page = (struct arena_page){arena->page, 0, page_size};
        arena->page = page;
        arena->bytes += page_size;
    }
    arena->page->used += size;
    return (char *)arena->page->words + arena->page->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    char *copy = take(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

const char *arena_copy_text(struct arena *arena, const char *text, size_t length) {
    length = strnlen(text, length);
    char *copy = memcpy(take(arena, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

void arena_free(struct arena *arena) {
    while (arena->page) {
        struct arena_page *older = arena->page->older;
        free(arena->page);
        arena->page = older;
    }
    arena->bytes = 0;
}
