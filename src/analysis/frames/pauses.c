#include "analysis/frames/pauses.h"

#include "analysis/frames/stored_totals.h"
#include "base/units.h"

/* As stored: these, and then a count and a time for each generation. */
enum { STORED_MAX, STORED_LONG_COUNT, STORED_LONG_TIME, STORED_GENERATIONS };

void pause_totals_add(struct pause_totals *totals, const struct event *pause, int64_t long_pause_ns) {
    size_t generation = pause->generation < PAUSE_GENERATIONS ? (size_t)pause->generation : PAUSE_GENERATIONS - 1;
    int64_t ns = clamp_ns(pause->end_ns - pause->start_ns, 0, TIME_MAX);
    totals->counts[generation]++;
    totals->times_ns[generation] = min_ns(totals->times_ns[generation] + ns, TIME_MAX);
    totals->max_ns = max_ns(totals->max_ns, ns);
    if (ns >= long_pause_ns) {
        totals->long_count++;
        totals->long_ns = min_ns(totals->long_ns + ns, TIME_MAX);
    }
}

size_t pause_totals_generations(const struct pause_totals *totals) {
    size_t count = PAUSE_GENERATIONS;
    while (count && !totals->counts[count - 1])
        count--;
    return count;
}

void pause_totals_to_entry(const struct pause_totals *totals, int64_t time_ns, entry_callback *on_entry,
                           void *context) {
    uint64_t values[STORED_GENERATIONS + 2 * PAUSE_GENERATIONS] = {(uint64_t)totals->max_ns, totals->long_count,
                                                                   (uint64_t)totals->long_ns};
    size_t count = STORED_GENERATIONS;
    for (size_t generation = 0; generation < pause_totals_generations(totals); generation++) {
        values[count++] = totals->counts[generation];
        values[count++] = (uint64_t)totals->times_ns[generation];
    }
    on_entry(context, &(struct entry){ENTRY_PAUSE_TOTALS, time_ns, .totals.numbers = {values, count}});
}

struct pause_totals pause_totals_from_entry(const struct entry *entry) {
    const struct numbers *numbers = &entry->totals.numbers;
    struct pause_totals totals = {.max_ns = (int64_t)stored_number(numbers, STORED_MAX),
                                  .long_count = stored_number(numbers, STORED_LONG_COUNT),
                                  .long_ns = (int64_t)stored_number(numbers, STORED_LONG_TIME)};
    for (size_t generation = 0; generation < PAUSE_GENERATIONS; generation++) {
        totals.counts[generation] = stored_number(numbers, STORED_GENERATIONS + 2 * generation);
        totals.times_ns[generation] = (int64_t)stored_number(numbers, STORED_GENERATIONS + 2 * generation + 1);
    }
    return totals;
}
