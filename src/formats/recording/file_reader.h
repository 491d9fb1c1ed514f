/* Reads a recording from front to back, in bounded memory. */
#pragma once

#include "base/error.h"
#include "base/source.h"
#include "model/entry.h"

/* Whether what is next in `source` is a recording, or as much of the start of one as there is. */
bool is_recording(struct source *source);

/* Passes on every entry that can be read. Any prefix of a recording can; damaged chunks are skipped, and counted in an
 * ENTRY_LOSS. Fails only if the header is cut off or too new, or on a read error. */
bool read_recording(struct source *source, struct catalog *catalog, entry_callback *on_entry, void *context,
                    struct error *error);
