/* Gains do not add up: a frame with two causes is on time only once both are fixed. So the table keeps a gain for each
 * set of the causes that came together, and the fixes are chosen greedily, each by what it adds to those before it. */
#include "analysis/cause/fixes.h"

#include "base/memory.h"

/* Past this many rows, a hitch's causes are counted each by itself, which can only understate a gain. */
enum { MAX_ROWS = 2048 };

struct gain_row {
    uint32_t groups[MAX_CAUSES];
    bool is_loading;
    struct gains gains;
};

static uint64_t key_of(const uint32_t groups[MAX_CAUSES], bool is_loading) {
    uint64_t key = 1 + (uint64_t)is_loading;
    for (size_t cause = 0; cause < MAX_CAUSES; cause++)
        key = key << 16 | groups[cause];
    return key;
}

/* The set of the causes that are in that group. */
static size_t set_of(const uint32_t groups[MAX_CAUSES], uint32_t group) {
    size_t set = 0;
    for (size_t cause = 0; cause < MAX_CAUSES; cause++)
        set |= (size_t)(group && groups[cause] == group) << cause;
    return set;
}

static bool is_first_in_group(const uint32_t groups[MAX_CAUSES], size_t cause) {
    return groups[cause] && !(set_of(groups, groups[cause]) % ((size_t)1 << cause));
}

static struct gains *gains_for(struct gain_table *table, const uint32_t groups[MAX_CAUSES], bool is_loading) {
    uint64_t key = key_of(groups, is_loading);
    if (!map_get(&table->places, key)) {
        ARRAY_PUSH(table->rows, (struct gain_row){.is_loading = is_loading});
        memcpy(ARRAY_LAST(table->rows).groups, groups, MAX_CAUSES * sizeof *groups);
        map_put(&table->places, key, table->rows.count);
    }
    return &table->rows.items[map_get(&table->places, key) - 1].gains;
}

void gain_table_add(struct gain_table *table, const uint32_t groups[MAX_CAUSES], const struct gains *gains,
                    bool is_loading) {
    if (table->rows.count < MAX_ROWS || map_get(&table->places, key_of(groups, is_loading))) {
        struct gains *sums = gains_for(table, groups, is_loading);
        for (size_t set = 1; set < CAUSE_SETS; set++)
            gain_add(&sums->of[set], &gains->of[set]);
        return;
    }
    for (size_t cause = 0; cause < MAX_CAUSES; cause++)
        if (is_first_in_group(groups, cause))
            gain_add(&gains_for(table, (uint32_t[MAX_CAUSES]){groups[cause]}, is_loading)->of[1],
                     &gains->of[set_of(groups, groups[cause])]);
}

void gain_table_free(struct gain_table *table) {
    ARRAY_FREE(table->rows);
    map_free(&table->places);
}

static size_t fixed_set(const struct gain_row *row, const struct fixes *fixes) {
    size_t set = 0;
    for (size_t index = 0; index < fixes->count; index++)
        set |= set_of(row->groups, fixes->best[index].group);
    return set;
}

static bool is_chosen(const struct fixes *fixes, uint32_t group) {
    for (size_t index = 0; index < fixes->count; index++)
        if (fixes->best[index].group == group)
            return true;
    return false;
}

/* Two causes that run side by side save nothing one at a time, so a tie goes to the one that lost most. */
static const struct group *best_next(const struct gain_table *table, const group_array *groups,
                                     const struct fixes *fixes) {
    double *added_ns = allocate((groups->count + 1) * sizeof *added_ns);
    ARRAY_EACH (row, table->rows) {
        size_t fixed = fixed_set(row, fixes);
        for (size_t cause = 0; cause < MAX_CAUSES && !row->is_loading; cause++)
            if (is_first_in_group(row->groups, cause))
                added_ns[row->groups[cause]] +=
                    (double)(row->gains.of[fixed | set_of(row->groups, row->groups[cause])].saved_ns -
                             row->gains.of[fixed].saved_ns);
    }
    const struct group *best = NULL;
    ARRAY_EACH (group, *groups)
        if (group->play.frames && group_can_be_fixed(group) && !is_chosen(fixes, group->id) &&
            (!best || added_ns[group->id] > added_ns[best->id] ||
             (added_ns[group->id] >= added_ns[best->id] && group->play.lost_ns > best->play.lost_ns)))
            best = group;
    free(added_ns);
    return best;
}

/* A fix that puts no frame on time must save a hundredth of what the fixes before it do. */
static bool last_is_worth_making(const struct fixes *fixes) {
    struct gain before = fixes->count > 1 ? fixes->best[fixes->count - 2].gain : (struct gain){0};
    const struct gain *after = &fixes->best[fixes->count - 1].gain;
    int64_t least_ns = after->frames_on_time > before.frames_on_time ? 0 : before.saved_ns / 100;
    return after->saved_ns - before.saved_ns > least_ns;
}

struct fixes choose_fixes(const struct gain_table *table, group_array *groups) {
    ARRAY_EACH (row, table->rows)
        for (size_t cause = 0; cause < MAX_CAUSES; cause++)
            if (is_first_in_group(row->groups, cause))
                gain_add(&groups->items[row->groups[cause] - 1].if_fixed,
                         &row->gains.of[set_of(row->groups, row->groups[cause])]);
    struct fixes fixes = {0};
    for (const struct group *next; fixes.count < MAX_FIXES && (next = best_next(table, groups, &fixes));) {
        struct fix *fix = &fixes.best[fixes.count++];
        fix->group = next->id;
        ARRAY_EACH (row, table->rows)
            gain_add(&fix->gain, &row->gains.of[fixed_set(row, &fixes)]);
    }
    while (fixes.count && !last_is_worth_making(&fixes))
        fixes.count--;
    return fixes;
}
