/* Reads the file that a command was given into an analysis. */
#pragma once

#include "analysis/analysis.h"
#include "ui/cli/command.h"

/* The value of --encoding, which applies to every log that the command reads; null for UTF-8. */
extern const char *input_encoding;

/* Whether --debuginfod was given. */
extern bool input_debuginfod;

/* The flags of every command that reads a recording or a log, for a struct analysis_options. */
// clang-format off
#define INPUT_FLAGS(options) REFRESH_FLAG(options), SYMBOLS_FLAG(options), RANGE_FLAGS(options), ENCODING_FLAG

#define REFRESH_FLAG(options)                                                                                          \
    {"refresh", 0, VALUE_NUMBER, &(options).refresh_hz, "HZ",                                                          \
     "judge frames by this refresh rate, instead of inferring it", REFRESH_LEAST_HZ, REFRESH_MOST_HZ}

/* For every command that calls analyse_file, whose messages point to this flag. */
#define ENCODING_FLAG                                                                                                  \
    {"encoding", 0, VALUE_TEXT, &input_encoding, "NAME",                                                               \
     .help = "read a frame log in this encoding, such as CP1252 or UTF-16LE (UTF-8)"}

#define SYMBOLS_FLAG(options) SYMBOLS_FOLDER_FLAG(options), DEBUGINFOD_FLAG

#define SYMBOLS_FOLDER_FLAG(options)                                                                                   \
    {"symbols", 0, VALUE_TEXT, &(options).symbols_folder, "DIR",                                                       \
     .help = "name stripped code from the debug files and perf maps in this folder"}

#define DEBUGINFOD_FLAG                                                                                                \
    {"debuginfod", 0, VALUE_NONE, &input_debuginfod,                                                                   \
     .help = "name stripped code from debug files downloaded from $DEBUGINFOD_URLS"}

#define RANGE_FLAGS(options)                                                                                           \
    {"from", 0, VALUE_DURATION, &(options).from_ns, "TIME",                                                            \
     "skip the first TIME of the run, such as 10s", 0, 1e18},                                                 \
    {"to", 0, VALUE_DURATION, &(options).to_ns, "TIME",                                                                \
     "skip everything after the first TIME of the run", 1e6, 1e18}
// clang-format on

/* Exits if --from and --to leave no time between them. */
static inline void check_input_flags(const struct command *command, const struct analysis_options *options) {
    if (options->to_ns && options->to_ns <= options->from_ns)
        refuse_usage(command, "--to must be later than --from");
}

/* Prints an error and returns null if the file cannot be read. */
struct analysis *analyse_file(const char *path, struct analysis_options options);

/* Says why and returns false if the finished report has no profile. */
bool check_profile(const char *path, const struct report *report);
