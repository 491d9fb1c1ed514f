/* What a run's collections and other runtime pauses add up to. */
#pragma once

#include "model/entry.h"

/* Higher generations count as the last. */
enum { PAUSE_GENERATIONS = 8 };

/* A zeroed one is empty. */
struct pause_totals {
    uint64_t counts[PAUSE_GENERATIONS];
    int64_t times_ns[PAUSE_GENERATIONS];
    int64_t max_ns;
    uint64_t long_count; /* those that reached the threshold */
    int64_t long_ns;
};

/* `pause` is the event of an ENTRY_PAUSE. */
void pause_totals_add(struct pause_totals *totals, const struct event *pause, int64_t long_pause_ns);

/* 1 + the highest generation that had a pause; 0 if there was none. */
size_t pause_totals_generations(const struct pause_totals *totals);

/* Gives an ENTRY_PAUSE_TOTALS. It must sum exactly the pauses that stand before it in the file. */
void pause_totals_to_entry(const struct pause_totals *totals, int64_t time_ns, entry_callback *on_entry, void *context);

struct pause_totals pause_totals_from_entry(const struct entry *entry);
