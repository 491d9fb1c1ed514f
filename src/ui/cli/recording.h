/* What judder run and judder attach have in common: their flags, the output file and the summary. */
#pragma once

#include "formats/recording/file_writer.h"
#include "recorder/recorder.h"
#include "ui/cli/metrics.h"
#include "ui/cli/stall_alarm.h"
#include "ui/cli/stats_file.h"

struct recording {
    struct recorder_options options;
    const char *keep;
    bool detach, quiet, prints_statistics;
    bool created_output;
    char output_path[PATH_MAX];
    struct stall_alarm alarm;
    struct stats_file stats;
    struct metrics metrics;
    struct session session;
    struct recorder *recorder;
};

// clang-format off
#define STALL_FLAG(recording)                                                                                          \
    {"stall", 0, VALUE_DURATION, &(recording).options.watch.stall_ns, "TIME",                                          \
     "dump all threads after this long with no frame (250ms; 0 for never; also JUDDER_STALL)", 0, 86400e9}

#define RECORDING_FLAGS(recording)                                                                                     \
    {"output", 'o', VALUE_TEXT, &(recording).options.output_path, "FILE",                                              \
     .help = "record to FILE, replacing it (PROGRAM-DATE-TIME.judder)"},                                               \
    {"refresh", 0, VALUE_NUMBER, &(recording).options.watch.refresh_hz, "HZ",                                          \
     "judge frames by this refresh rate, instead of inferring it", REFRESH_LEAST_HZ, REFRESH_MOST_HZ},                   \
    {"on-demand", 0, VALUE_NONE, &(recording).options.watch.on_demand,                                                 \
     .help = "the program draws only when something changes, so waiting for input is no hitch"},                       \
    {"no-outside", 0, VALUE_NONE, &(recording).options.watch.stays_inside,                                             \
     .help = "do not look for causes in other processes or the machine's state"},                                              \
    {"long-pause", 0, VALUE_DURATION, &(recording).options.watch.long_pause_ns, "TIME",                                \
     "give a frame the op gc if a runtime pauses it for this long (20ms)", 1e3, 3600e9},                                          \
    STALL_FLAG(recording),                                                                                             \
    {"keep", 0, VALUE_TEXT, &(recording).keep, "all|LO-HI",                                                            \
     .help = "keep full detail for every frame, or for this range, not just for hitches"},                              \
    {"max-size", 0, VALUE_SIZE, &(recording).options.max_size, "SIZE",                                                 \
     "keep the file under this size, keeping the totals and the newest detail", MAX_SIZE_LEAST, 0x1p60},                   \
    {"stats", 0, VALUE_NONE, &(recording).prints_statistics, .help = "at the end, print the run's statistics as judder stats does"},    \
    STATS_FLAGS((recording).stats),                                                                                    \
    METRICS_FLAGS((recording).metrics),                                                                                \
    {"debug-memory", 0, VALUE_SIZE, &(recording).options.debug_bytes, "SIZE",                                          \
     "memory limit for debug information, which gives line numbers (36M)", 1 << 10, 0x1p40},                                        \
    {"quiet", 'q', VALUE_NONE, &(recording).quiet, .help = "print no summary and no stall dumps"}
// clang-format on

/* As read_flags, for flags that include RECORDING_FLAGS. `recording` must be zeroed. */
char **recording_read_flags(struct recording *recording, const struct command *command, const struct flag *flags,
                            int count, char **words, bool stop_at_first);

/* Opens the output and makes the recorder, in a session that is open already. */
bool recording_prepare(struct recording *recording, struct error *error);

/* For a recorder that has just left its caller: sends stall dumps where they will be found. */
void recording_note_detached(struct recording *recording);

/* Removes what was made for a recording that never began. Returns `status`. */
int recording_give_up(struct recording *recording, int status);

/* Ends the recording and prints the summary. Returns whether the file is whole. */
bool recording_conclude(struct recording *recording, int wait_status);
