/* A source of evidence: the programs' rings, perf, /proc. Each source keeps its state to itself, writes entries to the
 * sink, and meets other sources only in struct live_process. sources/collector.c has the table of sources.
 *
 * In each round the collector calls the sources in the table's order: poll_process for one process after another, and
 * then poll. All calls come on the collector's thread, and none may wait for the disk or for a program. */
#pragma once

#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/sources/shared/peers.h"
#include "recorder/sources/shared/process.h"
#include "recorder/sources/shared/socket_pairs.h"

/* How often there is a round while something must be polled. */
static const int64_t BRISK_ROUND_NS = 20 * MILLISECOND;

struct watch_options {
    int64_t stall_ns; /* 0 for no stall dumps */
    int64_t long_pause_ns;
    double refresh_hz; /* as the user gave it, or 0 */
    bool on_demand;
    bool times_gpu;
    const char *symbol_beside_picture; /* that of --frame-at, if the picture counts too; or null */
    bool stays_inside;                 /* no other process is looked at, and neither is the machine */
};

/* It outlives the sources. */
struct source_context {
    struct sink sink;
    struct tick_clock *clock;
    struct watch_options options;
    struct perf *perf; /* opened before the program started; null if the kernel allows none */
    struct process_names process_names;
    struct socket_pairs socket_pairs;
    int64_t brisk_until_ns; /* a source may raise this, when it expects something for which no bell will ring */
};

struct poll_time {
    int64_t now_ns;  /* before the first source was called */
    int64_t late_ns; /* by how much the collector overslept */
    bool last;       /* for this process, or for the recording: hold nothing back */
};

/* Both kinds of poll return when the next round is due, or TIME_MAX. A round may come sooner: it comes once a
 * second, four times a second after a late frame, and within 20 ms of the news in wire/bell.h. A process
 * that has written nothing, has no stream and was given no due time may be left out for some seconds.
 * Only `start` and `stop` are required. */
struct source {
    /* Returns the source's state, or null if this run has no such evidence. */
    void *(*start)(struct source_context *context);
    int64_t (*poll_process)(void *state, struct live_process *process, const struct poll_time *time);
    int64_t (*poll)(void *state, const struct poll_time *time);
    /* Every source has had its last poll of the process, which is about to be freed. */
    void (*end_process)(void *state, struct live_process *process);
    void (*stop)(void *state);
};
