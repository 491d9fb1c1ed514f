/* Binary search. */
#pragma once

#include <stddef.h>

/* The first index below `count` at which `is_before` is false, or `count`. `is_before` is an expression of `index`,
 * which this declares, and must be true for some first indexes and false for all the others. */
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declared name
#define PARTITION_POINT(index, count, is_before)      \
    __extension__({                                   \
        size_t low_ = 0, high_ = (count);             \
        while (low_ < high_) {                        \
            size_t index = low_ + (high_ - low_) / 2; \
            if (is_before)                            \
                low_ = index + 1;                     \
            else                                      \
                high_ = index;                        \
        }                                             \
        low_;                                         \
    })
// NOLINTEND(bugprone-macro-parentheses)
