#include "ui/text/log_json.h"

json_t *log_json(const struct report *report) {
    const struct log_summary *log = &report->log;
    if (!report->is_log)
        return json_null();
    return json_pack("{s:s?, s:o, s:o, s:o, s:s?, s:o}", "format", log->format, "rows", json_count(log->rows),
                     "skipped_rows", json_count(log->skipped_rows), "first_skipped_line",
                     log->first_skipped_line ? json_count(log->first_skipped_line) : json_null(), "skip_cause",
                     log->skip_cause, "displayed_frames", json_count(log->displayed_frames));
}
