/* The entries that describe the whole run and no single stream: notes, facts, marks, losses, pauses and the machine. */
#pragma once

#include "analysis/state.h"

/* Ignores an entry of any other type. */
void about_run_add(struct analysis *analysis, const struct entry *entry);

/* Takes an ENTRY_PAUSE or ENTRY_PAUSE_TOTALS. */
void about_run_add_pauses(struct analysis *analysis, const struct entry *entry);
