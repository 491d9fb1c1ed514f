/* Hitches with the same cause, added up. */
#pragma once

#include "analysis/cause/call_site.h"
#include "analysis/cause/gain.h"

/* Past this many, a new cause joins a group that is alike but for its stack. */
enum { MAX_GROUPS = 512 };

/* Some of a group's hitches. */
struct hitch_sum {
    uint64_t frames;
    int64_t lost_ns, worst_ns;
    uint64_t worst_frame;
    int64_t first_ns, last_ns; /* when the first began, and the last ended */
};

struct group {
    /* Of the worst hitch of the kind that lost most. Without an activity, the stack is cut to what all the hitches
     * share. */
    struct cause cause;
    uint64_t frames;
    int64_t lost_ns;
    int64_t worst_ns;
    uint64_t worst_frame;     /* its number */
    uint32_t id;              /* from 1, in order of first appearance */
    struct call_site site;    /* of `cause`, less what the hitches do not share */
    bool is_pool;             /* threads of several names were to blame */
    bool had_several_leaders; /* among the contenders for the CPU, from hitch to hitch */

    int64_t cause_lost_ns;       /* by the hitch that `cause` is of */
    int64_t kind_lost_ns[KINDS]; /* running and waiting at one call site are one group */
    uint64_t last_frame;         /* several causes of one frame may join the group */
    int64_t last_frame_lost_ns;

    /* Once the analysis has finished. */
    struct hitch_sum play, loading;
    struct gain if_fixed;
};

static inline bool group_can_be_fixed(const struct group *group) {
    return group->cause.kind != KIND_UNKNOWN;
}

typedef ARRAY(struct group) group_array;

/* Frames must come in order. Returns the id of the group that it joined, or 0 if there are too many. */
uint32_t groups_add(group_array *groups, const struct cause *cause, uint64_t frame_number, int64_t lost_ns);

/* Counts cycles that were late only because one in this group was. An id of 0 is ignored. */
void groups_add_followers(group_array *groups, uint32_t id, uint64_t count);

/* The most time lost in play first, and then the most in loading. */
void groups_sort(group_array *groups);
