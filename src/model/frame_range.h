/* Frames picked by their numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one holds none. */
struct frame_range {
    uint64_t first, last;
};

/* Takes "all", "N" or "LO-HI". */
bool read_frame_range(const char *text, struct frame_range *range);

static inline bool range_holds(struct frame_range range, uint64_t number) {
    return number >= range.first && number <= range.last && range.last;
}

static inline bool range_is_all(struct frame_range range) {
    return range.first <= 1 && range.last == UINT64_MAX;
}
