/* Reads a frame log of any format that docs/logs.md lists, from front to back. */
#pragma once

#include "base/source.h"
#include "model/entry.h"
#include "model/log_summary.h"

/* Passes on ENTRY_STREAM and ENTRY_PRESENT. A sampled stream is given again with `sampled` set, before its first
 * present. After a failure, what was passed on means nothing. */
bool read_log(struct source *source, struct catalog *catalog, entry_callback *on_entry, void *context,
              struct log_summary *summary, struct error *error);
