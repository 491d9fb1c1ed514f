/* CapFrameX's JSON: runs of one program, each a set of parallel arrays. It is parsed whole, so its size is limited. */
#include <jansson.h>

#include "base/units.h"
#include "formats/import/formats.h"
#include "formats/import/intervals.h"

enum { JSON_MAX_BYTES = 64 << 20 };

/* Negative if there is no such time. A number may have been put in quotes. */
static int64_t time_in(const json_t *value, bool in_seconds) {
    if (json_is_string(value)) {
        struct span text = span_trim((struct span){json_string_value(value), json_string_length(value)});
        struct number_style style = {in_seconds ? FROM_SECONDS : FROM_MILLISECONDS, false};
        char mark = 0;
        int64_t ns;
        return parse_number(text, style, &mark, &ns) == NUMBER_READ ? ns : -1;
    }
    double ns = json_is_number(value) ? json_number_value(value) * (in_seconds ? 1e9 : 1e6) : -1;
    return ns >= 0 && ns < (double)TIME_MAX ? (int64_t)(ns + 0.5) : -1;
}

static const json_t *value_at(const json_t *data, const char *key, size_t index) {
    return json_array_get(json_object_get(data, key), index);
}

static int64_t time_at(const json_t *data, enum column column, size_t index) {
    return time_in(value_at(data, COLUMN_NAMES[column], index), column == COLUMN_SECONDS);
}

static void read_gpu_and_fate(const json_t *data, size_t index, struct interval_row *row) {
    const json_t *dropped = value_at(data, COLUMN_NAMES[COLUMN_DROPPED_FLAG], index);
    row->gpu_ns = max_ns(time_in(value_at(data, "GpuActive", index), false), 0);
    row->fate.latency_ns = max_ns(time_at(data, COLUMN_UNTIL_DISPLAYED, index), 0);
    row->fate.gpu_end_ns = time_at(data, COLUMN_UNTIL_RENDERED, index);
    row->fate.has_gpu_end = row->fate.gpu_end_ns > 0;
    row->fate.kind = fate_of_row(row, dropped != NULL, json_is_true(dropped) || json_number_value(dropped) > 0);
}

static struct span program_name(const json_t *capture) {
    const json_t *info = json_object_get(capture, "Info");
    const json_t *name = json_object_get(info, "ProcessName");
    if (!json_string_length(name))
        name = json_object_get(info, "GameName");
    return span_trim((struct span){json_is_string(name) ? json_string_value(name) : "", json_string_length(name)});
}

/* The runs follow each other in one stream, as CapFrameX itself shows them. */
static bool read_runs(struct import *import, const json_t *capture) {
    const json_t *runs = json_object_get(capture, "Runs");
    if (!json_is_array(runs))
        return import_fail(import, 0, "this is JSON, but not a CapFrameX capture: it has no list of Runs");
    struct log_stream *stream = NULL;
    for (size_t run = 0; run < json_array_size(runs); run++) {
        const json_t *data = json_object_get(json_array_get(runs, run), "CaptureData");
        const json_t *intervals = json_object_get(data, COLUMN_NAMES[COLUMN_BETWEEN_PRESENTS]);
        if (!json_is_array(intervals))
            return import_fail(import, 0, "run %zu has no list named CaptureData.MsBetweenPresents", run + 1);
        for (size_t index = 0; index < json_array_size(intervals); index++) {
            struct interval_row row = {.interval_ns = time_at(data, COLUMN_BETWEEN_PRESENTS, index),
                                       .displayed_ns = max_ns(time_at(data, COLUMN_BETWEEN_DISPLAYS, index), 0),
                                       .wait_ns = max_ns(time_at(data, COLUMN_IN_PRESENT, index), 0)};
            read_gpu_and_fate(data, index, &row);
            if (!stream) {
                stream = import_stream(import, 0, program_name(capture), 0);
                intervals_anchor(stream, time_at(data, COLUMN_SECONDS, index), row.interval_ns);
            }
            import_set_no_vsync(import, stream, time_at(data, COLUMN_SYNC_INTERVAL, index) == 0);
            import->summary->rows++;
            intervals_add(import, stream, &row);
        }
    }
    intervals_finish(import);
    return true;
}

bool read_capframex_json(struct import *import, struct line_reader *text) {
    import->summary->format = "CapFrameX JSON";
    /* The text is measured before it is parsed, because parsing takes several times its size in memory. */
    while (line_reader_fill(text))
        if (text->buffer.count > JSON_MAX_BYTES)
            return import_fail(import, 0, "JSON is read up to 64 MiB, and this is longer; CSV has no such limit");
    json_error_t error;
    json_t *capture =
        json_loadb(text->buffer.items, text->buffer.count, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!capture && json_error_code(&error) == json_error_invalid_utf8)
        return import_fail(import, (uint64_t)error.line,
                           "the JSON is not valid UTF-8; name its encoding with --encoding");
    if (!capture)
        return import_fail(import, error.line > 0 ? (uint64_t)error.line : 0, "the JSON is %s: %s",
                           json_error_code(&error) == json_error_premature_end_of_input ? "cut off" : "not valid",
                           error.text);
    bool was_read = read_runs(import, capture);
    json_decref(capture);
    return was_read;
}
