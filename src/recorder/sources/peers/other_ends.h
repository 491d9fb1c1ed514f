/* Finds and remembers the process at the other end of a pipe, a socket, a terminal or a lock on a file. */
#pragma once

#include "recorder/sources/peers/awaited.h"
#include "recorder/sources/peers/holder_search.h"

enum end_kind {
    END_UNKNOWN, /* a file or a device, a process that judder may not see, or one that it is still looking for */
    END_OWN,     /* the waiter's own process, as with a pipe or an eventfd that wakes an event loop */
    END_PEER,
};

struct other_end {
    enum end_kind kind;
    uint32_t pid;
    uint8_t flags; /* enum outsider_flag */
};

/* A zeroed one is empty. */
struct other_ends {
    ARRAY(struct known_end) known;
};

struct other_end other_end_of(struct other_ends *ends, uint32_t pid, struct awaited awaited, int64_t now_ns);

/* Takes one step of the newest unfinished search. Returns false if there is none. */
bool other_ends_search(struct other_ends *ends);

void other_ends_free(struct other_ends *ends);
