/* Fetches debug files by build id from the servers of $DEBUGINFOD_URLS, through elfutils' client and into its cache.
 * This is judder's only use of the network as a client, so only a flag may lead here, and never while recording. */
#pragma once

#include "base/error.h"
#include "recorder/symbols/binary.h"

struct debuginfod;

/* Loads libdebuginfod only now, so that a recorder neither needs that library and curl, nor has them in its memory. */
struct debuginfod *debuginfod_open(struct error *error);
void debuginfod_close(struct debuginfod *debuginfod);

/* The debug file of a module, to be closed by the caller; or null. `build_id` is in hex. */
struct binary *debuginfod_fetch(struct debuginfod *debuginfod, const char *module, const char *build_id);
