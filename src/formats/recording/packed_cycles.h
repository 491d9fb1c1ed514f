/* Goal: a loop of 1 kHz in a few megabytes an hour, where an entry for each cycle would take fifty.
 *
 * Method: cycles in a row share one ENTRY_CYCLES. Each is predicted from the one before in its stream, and only the
 * differences are stored, in microseconds: three bytes for most. docs/format.md gives the layout. */
#pragma once

#include "base/varint.h"
#include "model/entry.h"

enum { CYCLE_PREDICTORS = 32, PACKED_CYCLE_MAX_BYTES = 12 * VARINT_MAX_BYTES };

/* What both sides know of the cycles so far in one entry. It starts zeroed, but for the entry's time. */
struct cycle_packing {
    int64_t entry_ns;
    uint32_t current;
    struct cycle_predictor {
        uint32_t stream, thread, flags;
        int64_t period_ns, due_us, budget_us, work_us;
    } predictors[CYCLE_PREDICTORS];
};

/* Returns the end of what it wrote. */
uint8_t *pack_cycle(struct cycle_packing *packing, const struct present_entry *entry, uint8_t *at);

/* Fills in an ENTRY_PRESENT. Returns false if the bytes make no sense. */
bool unpack_cycle(struct cycle_packing *packing, const uint8_t **at, const uint8_t *end, struct entry *entry);
