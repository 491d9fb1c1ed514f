#include "ui/text/text_figures.h"

#include "analysis/stream_pace.h"
#include "ui/text/gpu_text.h"
#include "ui/text/screen_text.h"

enum { LABEL_WIDTH = 10, MOST_NAME_WIDTH = 32, MOST_CHANGES = 5 };

#define LINE(printer, style, ...) (print(printer, style, __VA_ARGS__), end_line(printer))

void print_label(const struct printer *printer, const char *label) {
    print(printer, FAINT, "%-*s", LABEL_WIDTH, label);
}

/* ": 2 by one refresh, 1 by two" */
static void print_breakdown(const struct printer *printer, const uint64_t counts[4], const char *const names[4]) {
    const char *separator = ":";
    for (size_t index = 0; index < 4; index++) {
        if (counts[index]) {
            print(printer, PLAIN, "%s %s %s", separator, count_words(counts[index]).text, names[index]);
            separator = ",";
        }
    }
    end_line(printer);
}

void print_counts(const struct printer *printer, const struct totals *totals) {
    static const char *const LATE_BY[] = {"by one refresh", "by two", "by three to five", "by six or more"};
    static const char *const LATE_BY_ALONE[] = {"by one refresh", "by two refreshes", "by three to five refreshes",
                                                "by six refreshes or more"};
    static const char *const LATE_BY_FREE[] = {"took twice the usual time", "took 3 times", "took 4 to 6 times",
                                               "took 7 times or more"};
    static const char *const FREEZE_BY[] = {"under 0.5 s", "of 0.5 to 1 s", "of 1 to 2 s", "of 2 s or more"};
    if (totals->late_frames && totals->timed_frames) {
        print_label(printer, "Late");
        print(printer, PLAIN, "%s of %s (%s)", count_words(totals->late_frames).text,
              counted_words(totals->timed_frames, "timed frame").text,
              share_words(totals->late_frames, totals->timed_frames).text);
        print_breakdown(printer, totals->late_by,
                        !totals->steady_frames ? LATE_BY_FREE
                        : totals->late_by[0]   ? LATE_BY
                                               : LATE_BY_ALONE);
    }
    if (totals->freezes) {
        print_label(printer, "Freezes");
        double hourly = totals_freezes_per_hour(totals);
        print(printer, PLAIN, "%s, or %.*f an hour, for %s in all", count_words(totals->freezes).text,
              (hourly < 100) + (hourly < 1), hourly, duration_words(totals->freeze_ns).text);
        print_breakdown(printer, totals->freeze_by, FREEZE_BY);
    }
    if (totals->due_frames || totals->dropped_frames) {
        print_label(printer, "Video");
        print(printer, PLAIN, "%s dropped", counted_words(totals->dropped_frames, "frame").text);
        if (totals->due_frames)
            print(printer, PLAIN, "; of those shown, %s came past due, and on average they came %s after their time",
                  totals->past_due_frames ? count_words(totals->past_due_frames).text : "none",
                  duration_words(totals->lateness_ns / (int64_t)totals->due_frames).text);
        end_line(printer);
    }
}

static struct words size_words(uint64_t bytes) {
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 999.95; unit++)
        size /= 1000;
    struct words words = {"-"};
    if (bytes)
        snprintf(words.text, sizeof words.text, "%.*f %s", unit > 0, size, UNITS[unit]);
    return words;
}

static void print_op_counts(const struct printer *printer, enum style style, const struct op_totals *op) {
    print(printer, style, "%10s  %8s  %7s  %7s  %9s  ", count_words(op->frames).text, count_words(op->late_frames).text,
          op->frames ? share_words(op->late_frames, op->frames).text : "-", count_words(op->freezes).text,
          size_words(op->bytes).text);
    print(printer, style, "%s", op->name);
}

void print_ops(const struct printer *printer, const struct totals *totals) {
    if (!totals->ops.count)
        return;
    end_line(printer);
    LINE(printer, FAINT, "%10s  %8s  %7s  %7s  %9s  %s", "frames", "late", "share", "freezes", "bytes", "op");
    ARRAY_EACH (op, totals->ops) {
        print_op_counts(printer, PLAIN, op);
        if (op_stands_out(totals, op))
            print(printer, WARNING, " (stands out)");
        end_line(printer);
    }
    print_op_counts(printer, FAINT,
                    &(struct op_totals){"all frames", totals->timed_frames, totals->late_frames,
                                        totals->freezes + totals->handover_freezes, 0});
    end_line(printer);
}

void print_pace_warning(const struct printer *printer, const struct trial *trial) {
    if (!trial_ran_ahead(trial))
        return;
    print(printer, WARNING, "The loop ran ahead of its display (");
    if (trial_excess_pace(trial) > 0)
        print(printer, WARNING, "%.2f times as fast", trial_excess_pace(trial));
    else
        print(printer, WARNING, "%s of frames came early",
              share_words(trial->totals->early_frames, trial->totals->timed_frames).text);
    LINE(printer, WARNING, "), so the late count says little. Is vsync off?");
}

void print_rate_words(const struct printer *printer, double hz) {
    if (hz > 0)
        print(printer, PLAIN, "%.1f Hz", hz);
    else
        print(printer, PLAIN, "no fixed rate");
}

static void print_rate(const struct printer *printer, const struct report *report, const struct stream_report *stream) {
    const struct totals *totals = &stream->totals;
    print_label(printer, "Rate");
    print(printer, PLAIN, "%.2f fps on average over %s", totals_average_fps(totals),
          duration_words(totals->duration_ns).text);
    if (totals->static_frames)
        print(printer, PLAIN, ", with %s", counted_words(totals->static_frames, "static frame").text);
    end_line(printer);

    uint64_t shown = 0;
    for (; shown < stream->rate.change_count && shown < MOST_CHANGES; shown++) {
        const struct rate_change *change = &stream->rate.changes[shown];
        if (!rate_change_is_known(change))
            break;
        print_label(printer, "");
        print(printer, PLAIN, "went from ");
        print_rate_words(printer, change->from_hz);
        print(printer, PLAIN, " to ");
        print_rate_words(printer, change->to_hz);
        LINE(printer, PLAIN, ", %s in", duration_words(max_ns(change->time_ns - report->start_ns, 0)).text);
    }
    if (shown < stream->rate.change_count) {
        print_label(printer, "");
        LINE(printer, PLAIN, "and changed %s", counted_words(stream->rate.change_count - shown, "more time").text);
    }
}

static void print_percentile_row(const struct printer *printer, const char *name,
                                 const struct distribution *distribution) {
    static const double PERCENTS[] = {50, 95, 99};
    print_label(printer, name);
    for (size_t index = 0; index < COUNT_OF(PERCENTS); index++)
        print(printer, PLAIN, "%8.2f  ", distribution_percentile_ns(distribution, PERCENTS[index]) / 1e6);
    LINE(printer, PLAIN, "%8.2f", to_ms(distribution->max_ns));
}

static void print_percentiles(const struct printer *printer, const struct totals *totals) {
    const struct distribution *distributions = totals->distributions;
    if (!distributions[MEASURE_INTERVAL].count)
        return;
    /* Where the source does not tell the parts of a frame, work would only repeat the interval. */
    bool has_parts = distributions[MEASURE_BLIT].max_ns || distributions[MEASURE_WAIT].max_ns;
    end_line(printer);
    print_label(printer, "ms");
    LINE(printer, FAINT, "%8s  %8s  %8s  %8s", "median", "95%", "99%", "most");
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const struct distribution *distribution = &distributions[measure];
        if (measure != MEASURE_INTERVAL && !(has_parts && distribution->max_ns))
            continue;
        print_percentile_row(printer, MEASURE_NAMES[measure], distribution);
    }
    if (totals->gpu.count)
        print_percentile_row(printer, "gpu", &totals->gpu);
}

static void print_low(const struct printer *printer, const char *label, double ns, double rarer_ns,
                      const char *definition) {
    print_label(printer, label);
    print(printer, PLAIN, "%8.2f  ", 1e9 / ns);
    if (rarer_ns > 0)
        print(printer, PLAIN, "%8.2f  ", 1e9 / rarer_ns);
    LINE(printer, FAINT, "%s", definition);
}

static void print_lows(const struct printer *printer, const struct distribution *intervals) {
    struct lows low = distribution_lows(intervals, 100);
    struct lows rarer = distribution_lows(intervals, 1000);
    end_line(printer);
    if (!low.known) {
        LINE(printer, FAINT, "Too few frames for a 1%% low, which takes 100.");
        return;
    }
    print_label(printer, "fps");
    LINE(printer, FAINT, "%8s  %sfrom", "1% low", rarer.known ? "0.1% low  " : "");
    print_low(printer, "percentile", low.percentile_ns, rarer.percentile_ns,
              "the frame time that this share of frames exceeds (as PresentMon)");
    print_low(printer, "mean", low.mean_of_worst_ns, rarer.mean_of_worst_ns,
              "the mean time of that worst share of frames (as MangoHud)");
    print_low(printer, "integral", low.integral_ns, rarer.integral_ns,
              "the frame time at which the worst add up to this share of the time (as CapFrameX)");
    if (!rarer.known)
        LINE(printer, FAINT, "Too few frames for a 0.1%% low, which takes 1,000.");
    else if (!low.exact)
        LINE(printer, FAINT, "With this many frames, %s are right to within %g%%.",
             rarer.exact ? "the 1% lows" : "the lows", DISTRIBUTION_ERROR_PCT);
}

static void print_pace_and_gpu(const struct printer *printer, const struct stream_report *stream) {
    if (stream_pace_of(stream).set_by) {
        print_label(printer, "Pace");
        print_pace(printer, stream);
        end_line(printer);
    }
    if (gpu_usage_is_known(&stream->gpu_usage)) {
        print_label(printer, "GPU");
        print_gpu_usage(printer, stream);
        end_line(printer);
    }
}

void print_stream_figures(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream) {
    const struct totals *totals = &stream->totals;
    if (!totals->duration_ns)
        return;
    end_line(printer);
    print_counts(printer, totals);
    print_rate(printer, report, stream);
    print_pace_and_gpu(printer, stream);
    print_screen_counts(printer, &stream->screen);
    print_ops(printer, totals);
    print_percentiles(printer, totals);
    print_screen_times(printer, &stream->screen);
    print_lows(printer, &totals->distributions[MEASURE_INTERVAL]);
}

static void print_pauses(const struct printer *printer, const struct pause_totals *pauses, int64_t long_pause_ns) {
    size_t generations = pause_totals_generations(pauses);
    uint64_t count = 0;
    int64_t total_ns = 0;
    for (size_t index = 0; index < generations; index++) {
        count += pauses->counts[index];
        total_ns = min_ns(total_ns + pauses->times_ns[index], TIME_MAX);
    }
    print_label(printer, "Pauses");
    LINE(printer, PLAIN, "%s, for %s in all; the longest took %s, and %s reached %s", count_words(count).text,
         duration_words(total_ns).text, duration_words(pauses->max_ns).text,
         pauses->long_count ? count_words(pauses->long_count).text : "none", duration_words(long_pause_ns).text);
    for (size_t index = 0; generations > 1 && index < generations; index++) {
        if (!pauses->counts[index])
            continue;
        print_label(printer, "");
        LINE(printer, PLAIN, "generation %zu: %s, for %s", index, count_words(pauses->counts[index]).text,
             duration_words(pauses->times_ns[index]).text);
    }
}

void print_run_figures(const struct printer *printer, const struct report *report) {
    bool has_pauses = pause_totals_generations(&report->pauses) > 0;
    if (has_pauses || report->facts.count)
        end_line(printer);
    if (has_pauses)
        print_pauses(printer, &report->pauses, report->run.long_pause_ns);
    size_t width = 0;
    ARRAY_EACH (fact, report->facts)
        if (strlen(fact->key) > width && strlen(fact->key) <= MOST_NAME_WIDTH)
            width = strlen(fact->key);
    ARRAY_EACH (fact, report->facts) {
        print_label(printer, fact == report->facts.items ? "Rig" : "");
        LINE(printer, PLAIN, "%-*s  %s", (int)width, fact->key, fact->value);
    }
}
