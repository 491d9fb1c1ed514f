/* Reads a frame log of any format that docs/logs.md lists, from front to back. */
#pragma once

#include "base/source.h"
#include "model/entry.h"
#include "model/log_summary.h"

struct log_encoding {
    const char *name;       /* for iconv; null for UTF-8. A byte-order mark overrides it. */
    bool has_invalid_names; /* set by read_log if the name of a stream or an op is not valid UTF-8 */
};

/* Passes on ENTRY_STREAM and ENTRY_PRESENT. A sampled stream is given again with `sampled` set, before its first
 * present. After a failure, the entries that were passed on must be discarded. */
bool read_log(struct source *source, struct log_encoding *encoding, struct catalog *catalog, entry_callback *on_entry,
              void *context, struct log_summary *summary, struct error *error);
