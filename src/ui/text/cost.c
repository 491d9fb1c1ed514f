#include "ui/text/cost.h"

void print_cost(const struct printer *printer, const struct report *report) {
    const struct cost *cost = &report->cost;
    if (report->cost_over_ns <= 0)
        return;
    uint64_t whole_ns = (uint64_t)report->cost_over_ns;
    bool is_marked_up = report->statistics.zones.rows.count || report->profile.calls.count;
    bool is_large = cost->file_bytes >= 1000000;
    print(printer, FAINT,
          "judder's own cost: %s of a core inside the program%s, and %s in the recorder, which held %.0f MiB and wrote "
          "%.*f %s.",
          share_words((uint64_t)cost->program_ns, whole_ns).text,
          is_marked_up ? " (its zones, traces and counts are extra)" : "",
          share_words((uint64_t)cost->recorder_cpu_ns, whole_ns).text, (double)cost->recorder_peak_bytes / (1 << 20),
          is_large, (double)cost->file_bytes / (is_large ? 1e6 : 1e3), is_large ? "MB" : "KB");
    end_line(printer);
}

json_t *cost_json(const struct report *report) {
    const struct cost *cost = &report->cost;
    if (report->cost_over_ns <= 0)
        return json_null();
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "over_ns", (json_int_t)report->cost_over_ns, "program_ns",
                     (json_int_t)cost->program_ns, "recorder_cpu_ns", (json_int_t)cost->recorder_cpu_ns,
                     "recorder_peak_bytes", (json_int_t)(cost->recorder_peak_bytes & INT64_MAX), "file_bytes",
                     (json_int_t)(cost->file_bytes & INT64_MAX), "records", (json_int_t)(cost->records & INT64_MAX));
}
