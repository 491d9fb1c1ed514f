/* Pairs the two ends of the Unix sockets that recorded processes cannot pair themselves. */
#pragma once

#include "base/map.h"

/* A zeroed one is empty. */
struct socket_pairs {
    struct map peers;     /* the other end's inode, by inode */
    struct map missed_ns; /* when the kernel last knew no other end, by inode */
};

/* The channel's object for an unpaired one (see wire/channels.h), or 0 if its other end is unknown. Any other object is
 * returned as it is. */
uint64_t socket_pairs_resolve(struct socket_pairs *pairs, uint64_t object, int64_t time_ns);

void socket_pairs_free(struct socket_pairs *pairs);
