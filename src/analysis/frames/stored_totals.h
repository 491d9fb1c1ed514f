/* Totals as the entries that carry them past dropped segments. */
#pragma once

#include "analysis/frames/totals.h"
#include "model/entry.h"

/* Gives an ENTRY_TOTALS, and then an ENTRY_OP_TOTALS for each op and the ENTRY_DISTRIBUTIONs. */
void totals_to_entries(const struct totals *totals, uint32_t stream, uint64_t through, int64_t time_ns,
                       entry_callback *on_entry, void *context);

/* An ENTRY_TOTALS replaces `totals`, and the other two add to them. */
void totals_from_entry(struct totals *totals, const struct entry *entry);

/* At most TIME_MAX, and 0 past the end of the list. */
uint64_t stored_number(const struct numbers *numbers, size_t index);
