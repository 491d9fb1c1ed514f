/* The latest times at which a thread blocked outside any wrapped call, as far as its usage and its waits tell. */
#pragma once

#include "model/event.h"

struct unwrapped_block {
    uint32_t thread;
    int64_t start_ns, end_ns; /* of the usage that holds the block */
    int64_t off_cpu_ns;
};

/* A zeroed one is empty. */
struct unwrapped_blocks {
    struct unwrapped_block newest, earlier;
};

/* Takes a usage, a wait or a driver call, in the order of the thread's records. */
void unwrapped_blocks_take(struct unwrapped_blocks *blocks, const struct event *event);
