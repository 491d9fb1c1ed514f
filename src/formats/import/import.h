/* What the readers of all formats share: their streams, where entries go, and the tally of what went wrong. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "formats/import/cells.h"
#include "model/entry.h"
#include "model/log_summary.h"

enum { LOG_MAX_STREAMS = 1024 };

enum fate { FATE_UNKNOWN, FATE_SHOWN, FATE_DROPPED };

/* What a row says of its picture's way to the screen. */
struct row_fate {
    enum fate kind;
    bool ends_at_return; /* the row's interval ends when its present returned, and not when it was called */
    bool gives_own_stay; /* the row's `displayed_ns` is this picture's time on screen, and not the last one's */
    bool has_gpu_end;
    int64_t latency_ns; /* from the call of Present to the screen; 0 if not said */
    int64_t gpu_end_ns; /* from that call until the GPU had finished */
};

/* What fates.c remembers of a stream. */
struct last_fate {
    int64_t shown_ns, stay_ns; /* of the last picture that was shown, if `is_known` */
    int64_t wait_ns;
    bool is_known, has_loss, by_display;
};

/* A row of a log that gives the time since the frame before, and not the time of day. */
struct interval_row {
    uint64_t line;
    int64_t interval_ns;  /* between presents; negative if not said */
    int64_t displayed_ns; /* between changes on the display; 0 if the frame never got there */
    int64_t wait_ns;
    bool generated; /* the log says that the driver made this frame up */
    int64_t gpu_ns; /* for which the GPU was busy with the frame; 0 if not said */
    struct row_fate fate;
};

struct log_stream {
    uint32_t id;
    const char *name;
    uint64_t presents;
    bool has_no_vsync;                /* as the last row said */
    double refresh_hz;                /* as the last row gave it, or 0 */
    int64_t time_ns;                  /* of the last present */
    int64_t clock_ns;                 /* what the log's own clock said in the last row */
    uint64_t skipped_rows;            /* how many the log had at the last present */
    ARRAY(struct interval_row) block; /* rows that wait to be passed on */
    bool has_shown;                   /* some row has said that its picture was shown */
    struct last_fate last_fate;
};

struct import {
    const char *name; /* of the file */
    struct catalog *catalog;
    entry_callback *on_entry;
    void *context;
    struct log_summary *summary;
    struct error *error;
    bool failed;
    bool has_invalid_names; /* not UTF-8 */
    struct map by_key;
    ARRAY(struct log_stream *) streams;
};

/* Keeps the first failure, as "FILE, line N: ...". A `line` of 0 is left out. Returns false. */
bool import_fail(struct import *import, uint64_t line, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* `cause` follows the words "the row". */
void import_skip(struct import *import, uint64_t line, const char *cause);

/* The catalog's copy of a name. Bytes that are not UTF-8 are spelt \xNN, so that different names stay different.
 * Once the catalog holds `most_names`, a new name becomes "other". */
const char *import_name(struct import *import, struct span name, size_t most_names);

/* Finds or announces a stream. Past LOG_MAX_STREAMS, it skips the row and returns null. */
struct log_stream *import_stream(struct import *import, uint64_t key, struct span name, uint64_t line);

void import_mark_sampled(struct import *import, const struct log_stream *stream);
void import_set_no_vsync(struct import *import, struct log_stream *stream, bool has_no_vsync);
void import_set_source(struct import *import, const struct log_stream *stream, enum jd_source source);

/* Passes on an ENTRY_PRESENT of which only the `present` need be filled in. */
static inline void import_present(struct import *import, struct log_stream *stream, struct entry *entry) {
    entry->type = ENTRY_PRESENT;
    entry->time_ns = stream->time_ns = entry->present.present.time_ns;
    entry->present.stream = stream->id;
    entry->present.number = ++stream->presents;
    import->on_entry(import->context, entry);
}

void import_free(struct import *import);
