#include "record/zone_times.h"

#include "base/units.h"

static bool is_inside_namesake(const struct slot_state *slot, uint32_t depth) {
    for (uint32_t outer = 0; outer < depth; outer++)
        if (slot->zones[outer].name == slot->zones[depth].name)
            return true;
    return false;
}

void zone_times_close(struct workbench *bench, struct slot_state *slot, uint32_t depth, int64_t time_ns) {
    for (uint32_t open = slot->zone_count < MAX_OPEN_ZONES ? slot->zone_count : MAX_OPEN_ZONES; open-- > depth;) {
        const struct open_zone *zone = &slot->zones[open];
        int64_t ns = max_ns(time_ns - zone->start_ns, 0);
        zone_table_add(&bench->zones, &(struct zone_times){zone->name, 1, is_inside_namesake(slot, open) ? 0 : ns,
                                                           max_ns(ns - zone->inner_ns, 0), ns});
        if (open)
            slot->zones[open - 1].inner_ns = min_ns(slot->zones[open - 1].inner_ns + ns, TIME_MAX);
    }
    slot->zone_count = depth;
}

void zone_times_hand_over(struct workbench *bench, int64_t now_ns, bool last) {
    if (!last && now_ns - bench->zones_handed_over_ns < SECOND)
        return;
    bench->zones_handed_over_ns = now_ns;
    ARRAY_EACH (row, bench->zones.rows) {
        if (row->count)
            batch_add(bench->batch, &(struct entry){ENTRY_ZONE_TIMES, now_ns, .zone = *row}, NULL);
        *row = (struct zone_times){.name = row->name};
    }
}
