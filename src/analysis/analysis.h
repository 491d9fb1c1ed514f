/* From entries to a report. The recorder feeds it as it writes, and `judder report` as it reads: same entries, same
 * answer. It does no I/O and reads no clock. */
#pragma once

#include "analysis/explain.h"
#include "model/renames.h"

#define REFRESH_LEAST_HZ 0.01
#define REFRESH_MOST_HZ 100000.0

/* A frame whose events are in. It and its evidence last only for the call; its ops and cause as long as the analysis.
 */
struct settled_frame {
    const struct stream_report *stream;
    uint32_t process;
    const struct hitch *frame;             /* whatever its class; with a cause, parts and ops only if it is a hitch */
    const struct frame_evidence *evidence; /* null in a log */
    const struct baseline *baseline;
    const struct statistics *statistics; /* so far */
    struct trace_log *traces;            /* the frame's lines are among them; they may be sorted */
};

struct analysis_options {
    double refresh_hz;     /* overrides the recording's; 0 for none */
    uint64_t frame_number; /* a frame to report step by step; 0 for none */
    bool is_log;           /* there are presents alone, and no causes to find */
    bool keeps_traces; /* all lines, for the report; else it is sure to have only those of the frame that was asked for
                        */
    bool summary_only; /* list no hitches and only the latest stall, so that memory stays bounded */

    const char *symbols_folder; /* for whoever reads the file: where to look for names that it lacks; may be null */

    struct path_request path; /* the frames whose paths are added up */

    /* Only what lies wholly between these times since the start is counted and listed. A `to_ns` of 0 is the end. */
    int64_t from_ns, to_ns;

    /* Called first, for those who print stacks before the analysis has finished. */
    void (*on_start)(void *context, const struct renames *renames);

    /* Called with each verdict in that range, in each stream's order. `stream` stays where it is. */
    void (*on_frame)(void *context, const struct stream_report *stream, const struct frame *frame);

    /* Called with each frame's GPU time in that range, in each stream's order. */
    void (*on_gpu_time)(void *gpu_context, const struct stream_report *stream, int64_t busy_ns);
    void *gpu_context;

    /* Called later with each hitch in that range, and each frame of a recording that is on time or asked for. Not with
     * `summary_only`. */
    void (*on_settled)(void *context, const struct settled_frame *settled);

    /* Called as each hitch of a recording is explained, with `summary_only` too. The two last only for the call. */
    void (*on_cause)(void *context, const struct stream_report *stream, const struct hitch *hitch,
                     const struct cause *cause);

    /* Called when a stall has been dumped, and again when it ends or is withdrawn. */
    void (*on_stall)(void *context, const struct stream_report *stream, const struct stall *stall);

    /* Called with each picture in that range, in each stream's order. */
    void (*on_picture)(void *picture_context, const struct stream_report *stream, const struct picture *picture);
    void *picture_context;

    /* Called with each entry, in range or not, before the analysis takes it. */
    entry_callback *on_entry;
    void *context;
};

struct analysis;

struct analysis *analysis_new(const struct analysis_options *options);
void analysis_free(struct analysis *analysis);

/* Names and stacks in entries must come from here. */
struct catalog *analysis_catalog(struct analysis *analysis);

/* For the reader to fill in. They take effect in analysis_finish. */
struct renames *analysis_renames(struct analysis *analysis);

/* An entry_callback. Entries need not make sense together. */
void analysis_add(void *analysis, const struct entry *entry);

/* The verdicts so far, and the stalls that are going on. The next entry may change it, and its streams are in no
 * order. After analysis_finish it is the finished report. */
const struct report *analysis_so_far(struct analysis *analysis);

/* For the reader of a log to fill in. */
struct log_summary *analysis_log_summary(struct analysis *analysis);

/* The report lasts as long as the analysis, which takes no more entries. */
const struct report *analysis_finish(struct analysis *analysis);
