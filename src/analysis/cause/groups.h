/* Hitches with the same cause, added up. */
#pragma once

#include "analysis/cause/call_site.h"

/* Past this many, a new cause joins a group that is alike but for its stack. */
enum { MAX_GROUPS = 512 };

struct group {
    /* Of the worst hitch of the kind that lost most. Without an activity, the stack is cut to what all the hitches
     * share. */
    struct cause cause;
    uint64_t frames;
    int64_t lost_ns;
    int64_t worst_ns;
    uint64_t worst_frame;  /* its number */
    uint32_t id;           /* from 1, in order of first appearance */
    struct call_site site; /* of `cause`, less what the hitches do not share */
    bool is_pool;          /* threads of several names were to blame */

    int64_t cause_lost_ns;       /* by the hitch that `cause` is of */
    int64_t kind_lost_ns[KINDS]; /* running and waiting at one call site are one group */
    uint64_t last_frame;         /* several causes of one frame may join the group */
    int64_t last_frame_lost_ns;
};

typedef ARRAY(struct group) group_array;

/* Frames must come in order. Returns the id of the group that it joined, or 0 if there are too many. */
uint32_t groups_add(group_array *groups, const struct cause *cause, uint64_t frame_number, int64_t lost_ns);

/* The most time lost first. */
void groups_sort(group_array *groups);
