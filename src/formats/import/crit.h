/* The CRIT file, which some emulator runtimes write. docs/guides/emulator.md gives its layout. */
#pragma once

#include "base/source.h"
#include "model/entry.h"

enum { CRIT_MAX_THREADS = 1 << 16, CRIT_MAX_EVENTS = 1 << 23 };

/* Consumes nothing. */
bool is_crit(struct source *source);

/* Gives the entries of a recording that has one stream and holds every frame in detail. On failure it gives none. */
bool read_crit(struct source *source, struct catalog *catalog, entry_callback *on_entry, void *context,
               struct error *error);
