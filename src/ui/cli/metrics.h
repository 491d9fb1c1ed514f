/* Keeps Prometheus's metrics up to date while a program is recorded: on a port, in a file, or both. */
#pragma once

#include "analysis/analysis.h"
#include "formats/export/prometheus.h"
#include "ui/cli/command.h"
#include "ui/cli/metrics_server.h"

/* Does nothing if zeroed. */
struct metrics {
    /* Set by the flags */
    const char *address, *path, *name;
    int64_t every_ns;

    char program[128];
    struct metrics_heading heading;
    struct meter meter;
    struct metrics_server *server;
    int64_t taken_ns, written_ns;
    bool failing;
};

// clang-format off
#define METRICS_FLAGS(metrics)                                                                                         \
    {"metrics", 0, VALUE_TEXT, &(metrics).address, "[HOST:]PORT",                                                      \
     .help = "serve Prometheus metrics, on loopback unless HOST is given"},                                    \
    {"metrics-file", 0, VALUE_TEXT, &(metrics).path, "FILE", .help = "write the metrics to FILE, for node_exporter"},          \
    {"metrics-every", 0, VALUE_DURATION, &(metrics).every_ns, "TIME", "update the metrics file this often (10s)", 100e6,     \
     3600e9},                                                                                                          \
    {"metrics-name", 0, VALUE_TEXT, &(metrics).name, "NAME", .help = "set the metrics' label \"program\" (the program's name)"}
// clang-format on

static inline bool metrics_are_wanted(const struct metrics *metrics) {
    return metrics->address || metrics->path;
}

/* Binds the port and writes the first, empty file, so that a mistake is known before the program starts. */
bool metrics_start(struct metrics *metrics, const char *command, bool quiet, struct error *error);

/* For recorder_options.on_progress. A failed write is reported once, and retried at the next call. */
void metrics_update(struct metrics *metrics, struct analysis *analysis, bool last);

void metrics_stop(struct metrics *metrics);
