/* Growable arrays of any type. A zeroed one is empty. The macros evaluate `array` more than once. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof *(fixed))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declared name
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Visits a pointer to each item. */
#define ARRAY_EACH(item, array) \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define ARRAY_RESERVE(array, wanted)                                                                             \
    ((wanted) > (array).capacity                                                                                 \
         ? (void)((array).items = array_grow((array).items, &(array).capacity, (wanted), sizeof *(array).items)) \
         : (void)0)

#define ARRAY_PUSH(array, ...) \
    (ARRAY_RESERVE(array, (array).count + 1), (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

/* Removes `length` items from `first` on, keeping the order of the rest. */
#define ARRAY_REMOVE(array, first, length) \
    array_remove((array).items, &(array).count, (first), (length), sizeof *(array).items)

#define ARRAY_SORT(array, compare) \
    ((array).count > 1 ? qsort((array).items, (array).count, sizeof *(array).items, (compare)) : (void)0)

#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (void)((array).count = (array).capacity = 0))

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) __attribute__((returns_nonnull));
void array_remove(void *items, size_t *count, size_t first, size_t length, size_t item_size);
