/* What fixing each of a stream's causes would bring, and which few fixes bring most together. */
#pragma once

#include "analysis/cause/groups.h"

enum { MAX_FIXES = 3 };

/* The gains of a stream's hitches, summed by the groups that their causes joined. A zeroed one is empty. */
struct gain_table {
    ARRAY(struct gain_row) rows;
    struct map places;
};

/* `groups` has the id of each of the hitch's causes' groups, in the order of the bits of a set, or 0. */
void gain_table_add(struct gain_table *table, const uint32_t groups[MAX_CAUSES], const struct gains *gains,
                    bool is_loading);
void gain_table_free(struct gain_table *table);

struct fix {
    uint32_t group;   /* its id */
    struct gain gain; /* of this fix and those before it together */
};

struct fixes {
    struct fix best[MAX_FIXES];
    size_t count;
};

/* Sets `if_fixed` in each group, which must be in order of their ids and have their `play`. Returns the fixes that save
 * most time in play. */
struct fixes choose_fixes(const struct gain_table *table, group_array *groups);
