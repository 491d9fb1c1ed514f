/* Hitches with the same cause, added up. */
#pragma once

#include "analysis/cause/cause.h"

/* Past this many, a new cause joins a group that is alike but for its stack. */
enum { MAX_GROUPS = 512 };

struct group {
    struct cause cause; /* of the worst hitch, with the stack cut to what they all share */
    uint64_t frames;
    int64_t lost_ns;
    int64_t worst_ns;
    uint64_t worst_frame; /* its number */
    uint32_t id;          /* from 1, in order of first appearance */
};

typedef ARRAY(struct group) group_array;

/* Where a thread happened to be when it lost its CPU says nothing of why. */
bool stack_matters(enum kind kind);

/* Returns the id of the group that it joined, or 0 if there are too many. */
uint32_t groups_add(group_array *groups, const struct cause *cause, uint64_t frame_number, int64_t lost_ns);

/* The most time lost first. */
void groups_sort(group_array *groups);
