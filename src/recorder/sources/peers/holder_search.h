/* Looks through other processes' descriptors for the one that has a file open in a certain way. On a big machine that
 * takes a tenth of a second, so it goes in short steps, and begins with the likeliest processes. */
#pragma once

#include "recorder/launch/tasks.h"

enum { LINK_BYTES = 256 };

enum holding { HOLDS_OPEN, HOLDS_READING_END, HOLDS_WRITING_END, HOLDS_LOCK, HOLDS_TERMINAL };

/* Set the first three members, and zero the rest. */
struct holder_search {
    char link[LINK_BYTES]; /* as in /proc/PID/fd */
    enum holding holding;
    int64_t terminal;    /* its number, with HOLDS_TERMINAL */
    id_array candidates; /* that are left, the likeliest last */
    uint32_t pid, fd;    /* the holder; 0 if none has been found */
};

void holder_search_begin(struct holder_search *search, uint32_t waiter);

/* Goes on for about a millisecond. The search is over when no candidates are left. */
void holder_search_step(struct holder_search *search);

/* Whether the process is known not to be the holder. If it is the holder, the search has found it. */
bool holder_is_not(struct holder_search *search, uint32_t pid);

bool holder_still_holds(const struct holder_search *search);

/* Returns false, and gives "", if the descriptor is closed or may not be read. */
bool read_descriptor_link(uint32_t pid, uint32_t fd, char link[LINK_BYTES]);
