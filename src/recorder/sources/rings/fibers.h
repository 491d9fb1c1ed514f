/* The threads that a program schedules itself: from its records about them to entries. */
#pragma once

#include "base/map.h"

struct ordered_record;
struct reader;

struct fibers {
    struct map by_handle; /* the live ones */
    uint32_t count;
    int64_t lost_until_ns; /* records about them from before this may be missing */
};

/* Takes a record of any JD_RECORD_FIBER type. Records come in time order. */
void fibers_take(struct reader *reader, const struct ordered_record *ordered);

/* Takes a present's record, and returns the serial number of the fiber that presented, or else of the real thread. */
uint32_t fibers_take_present(struct reader *reader, const struct ordered_record *ordered);

void fibers_free(struct fibers *fibers);
