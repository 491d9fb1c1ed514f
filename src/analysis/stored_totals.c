#include "analysis/stored_totals.h"

#include "base/units.h"

#define AT(member) offsetof(struct totals, member)

/* The stored order, which only grows at the end. Each is 64 bits wide. */
static const size_t COUNTERS[] = {
    AT(frames),       AT(duration_ns),      AT(lost_frames), AT(static_frames),     AT(moving_frames), AT(timed_frames),
    AT(late_frames),  AT(missed_refreshes), AT(late_by[0]),  AT(late_by[1]),        AT(late_by[2]),    AT(late_by[3]),
    AT(early_frames), AT(freezes),          AT(freeze_ns),   AT(freeze_by[0]),      AT(freeze_by[1]),  AT(freeze_by[2]),
    AT(freeze_by[3]), AT(handover_freezes), AT(gaps),        AT(worst_interval_ns),
};

void totals_to_entries(const struct totals *totals, uint32_t stream, uint64_t through, int64_t time_ns,
                       entry_callback *on_entry, void *context) {
    uint64_t values[COUNT_OF(COUNTERS)];
    for (size_t index = 0; index < COUNT_OF(COUNTERS); index++)
        memcpy(&values[index], (const char *)totals + COUNTERS[index], sizeof *values);
    on_entry(context,
             &(struct entry){ENTRY_TOTALS, time_ns, .totals = {stream, through, NULL, {values, COUNT_OF(values)}}});
    ARRAY_EACH (op, totals->ops) {
        uint64_t counts[] = {op->frames, op->late_frames, op->freezes, op->bytes};
        on_entry(context, &(struct entry){ENTRY_OP_TOTALS, time_ns,
                                          .totals = {stream, through, op->name, {counts, COUNT_OF(counts)}}});
    }
}

static uint64_t number_at(const struct numbers *numbers, size_t index) {
    uint64_t value = index < numbers->count ? numbers->values[index] : 0;
    return value < (uint64_t)TIME_MAX ? value : (uint64_t)TIME_MAX;
}

void totals_from_entry(struct totals *totals, const struct entry *entry) {
    const struct numbers *numbers = &entry->totals.numbers;
    if (entry->type == ENTRY_TOTALS) {
        totals_free(totals);
        for (size_t index = 0; index < COUNT_OF(COUNTERS); index++)
            memcpy((char *)totals + COUNTERS[index], &(uint64_t){number_at(numbers, index)}, sizeof(uint64_t));
    } else if (totals->ops.count <= TOTALS_MAX_OPS) {
        ARRAY_PUSH(totals->ops, (struct op_totals){entry->totals.op, number_at(numbers, 0), number_at(numbers, 1),
                                                   number_at(numbers, 2), number_at(numbers, 3)});
    }
}
