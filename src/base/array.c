#include "base/array.h"

#include "base/memory.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    /* Many arrays of large items hold only one or two. */
    size_t grown = *capacity + *capacity / 2 + (item_size > 64 ? 2 : 8);
    if (grown < wanted)
        grown = wanted;
    items = reallocate(items, grown, item_size);
    *capacity = grown;
    return items;
}

void array_remove(void *items, size_t *count, size_t first, size_t length, size_t item_size) {
    if (!length)
        return;
    char *hole = (char *)items + first * item_size;
    memmove(hole, hole + length * item_size, (*count - first - length) * item_size);
    *count -= length;
}
