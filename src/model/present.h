/* One present of a stream, as a program or a log gave it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/records.h"

/* A static present between two moving ones is taken as moving, if its successor follows sooner than this. */
#define LONE_STATIC_NS INT64_C(1000000000)

enum { PRESENT_MAX_OPS = 16, PRESENT_MAX_HOLD = 65535 };

/* Something that the program did for a frame. */
struct op {
    const char *name; /* from one `struct names` that outlives the stream, so equal names are equal pointers */
    uint64_t bytes;
};

/* Stops at UINT64_MAX. */
static inline uint64_t add_bytes(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* A frame with a start and a deadline of its own. Its present's time is its end. */
struct cycle {
    int64_t period_ns; /* 0 if the present is a picture's */
    int64_t wake_ns;   /* from when it was due to its start; a latency only with JD_CYCLE_HAS_DUE_TIME */
    int64_t work_ns;
    int64_t slack_ns; /* from its end to its deadline */
    uint32_t flags;   /* an enum jd_cycle_flag */
};

static inline int64_t cycle_due_ns(const struct cycle *cycle, int64_t end_ns) {
    return end_ns - cycle->work_ns - cycle->wake_ns;
}

/* From when it was due to its deadline. */
static inline int64_t cycle_budget_ns(const struct cycle *cycle) {
    return cycle->wake_ns + cycle->work_ns + cycle->slack_ns;
}

static inline bool cycle_is_late(const struct cycle *cycle) {
    return !(cycle->flags & JD_CYCLE_RESUMED) && (cycle->slack_ns < 0 || cycle->flags & JD_CYCLE_MISSED);
}

struct present {
    int64_t time_ns;     /* when the present returned */
    int64_t blit_ns;     /* spent copying */
    int64_t wait_ns;     /* spent blocked in the swap */
    uint32_t hold;       /* the refreshes that should have passed since the present before; at least 1 */
    uint32_t thread;     /* the presenting thread's serial number in its process; 0 in a log */
    uint32_t lost;       /* presents just before this one that happened, but whose records were lost */
    uint32_t dropped;    /* video frames that the program gave up since the present before */
    int64_t due_ns;      /* when a video frame should have been shown; 0 if not said */
    uint64_t own_number; /* what the program itself calls the frame that this ends, or 0; never stored */
    bool moving;
    bool idle;        /* the program draws on demand, and spent the interval before this waiting for input */
    bool seems_idle;  /* `idle` would be set if the program were known to draw on demand */
    uint8_t op_count; /* each name stands once */
    const struct op *ops;
    struct cycle cycle;
};

/* How many presents lie between two with these numbers, as far as `lost` can say. */
static inline uint32_t presents_between(uint64_t earlier, uint64_t later) {
    return later - earlier - 1 < UINT32_MAX ? (uint32_t)(later - earlier - 1) : UINT32_MAX;
}
