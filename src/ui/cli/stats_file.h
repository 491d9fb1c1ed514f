/* Keeps the stats file up to date while a program is recorded. */
#pragma once

#include "analysis/analysis.h"
#include "base/error.h"
#include "ui/cli/command.h"
#include "ui/text/stats_json.h"

/* In RAM, since a file that is replaced all day wears out an SD card. */
#define USUAL_STATS_PATH "/dev/shm/judder-stats.json"
#define USUAL_STATS_EVERY_NS (10 * SECOND)

/* Writes nothing if zeroed. */
struct stats_file {
    /* Set by the flags */
    const char *path;
    bool wanted;
    int64_t every_ns;

    struct stats_heading heading;
    char pi_model[128];
    int64_t written_ns;
    bool failing;
};

// clang-format off
#define STATS_FLAGS(stats)                                                                                             \
    {"stats-in-ram", 0, VALUE_NONE, &(stats).wanted, .help = "write the stats file for judder soak to " USUAL_STATS_PATH},             \
    {"stats-file", 0, VALUE_TEXT, &(stats).path, "FILE", .help = "write the stats file to FILE"},                         \
    {"stats-every", 0, VALUE_DURATION, &(stats).every_ns, "TIME", "update the stats file this often (10s)", 100e6, 3600e9}
// clang-format on

/* Writes the first, empty counts if a flag asked for the file, so that a bad path is known before the program starts.
 */
bool stats_file_start(struct stats_file *stats, int64_t long_pause_ns, struct error *error);

/* For recorder_options.on_progress. A failed write is reported once, and retried at the next call. */
void stats_file_update(struct stats_file *stats, struct analysis *analysis, bool last);
