#include "formats/export/prometheus.h"

#include <inttypes.h>

#include "analysis/compare/grade.h"
#include "base/utf8.h"

struct exposition {
    FILE *out;
    const char *program;
    const char *metric; /* the one last described */
    const char *suffix; /* of a histogram's series; may be null */
    const char *kind;   /* a label that every series gets; may be null */
};

/* The format has escapes for a backslash and a quote. Whatever a terminal could act on is spelt out behind one. */
static void print_label(FILE *out, const char *name, const char *value) {
    fprintf(out, "%s=\"", name);
    while (*value) {
        uint32_t character = 0;
        size_t length = utf8_decode(value, &character);
        if (!length || !utf8_is_inert(character))
            fprintf(out, character > 0xFF ? "\\\\u%04x" : "\\\\x%02x", length ? character : (unsigned char)*value);
        else
            fprintf(out, "%s%.*s", character == '\\' || character == '"' ? "\\" : "", (int)length, value);
        value += length + !length;
    }
    fputc('"', out);
}

static void describe(struct exposition *page, const char *metric, const char *type, const char *help) {
    page->metric = metric;
    fprintf(page->out, "# HELP judder_%s %s\n# TYPE judder_%s %s\n", metric, help, metric, type);
}

/* A line up to the end of its labels. `label` may be null. */
static void open_series(const struct exposition *page, const char *label, const char *value) {
    fprintf(page->out, "judder_%s%s{", page->metric, page->suffix ? page->suffix : "");
    print_label(page->out, "program", page->program);
    if (page->kind) {
        fputc(',', page->out);
        print_label(page->out, "kind", page->kind);
    }
    if (label) {
        fputc(',', page->out);
        print_label(page->out, label, value);
    }
}

static void print_count(const struct exposition *page, const char *label, const char *value, uint64_t count) {
    open_series(page, label, value);
    fprintf(page->out, "} %" PRIu64 "\n", count);
}

static void print_real(const struct exposition *page, const char *label, const char *value, double real) {
    open_series(page, label, value);
    fprintf(page->out, "} %.15g\n", real);
}

static struct exposition of_kind(const struct exposition *page, const char *kind) {
    return (struct exposition){page->out, page->program, page->metric, .kind = kind};
}

/* There is one more bucket than there are bounds. */
static void print_histogram(struct exposition series, const int64_t *bounds_ns, size_t bounds, const uint64_t *buckets,
                            int64_t total_ns) {
    uint64_t count = 0;
    series.suffix = "_bucket";
    for (size_t bucket = 0; bucket <= bounds; bucket++) {
        char bound[16] = "+Inf";
        if (bucket < bounds)
            snprintf(bound, sizeof bound, "%g", to_seconds(bounds_ns[bucket]));
        count += buckets[bucket];
        print_count(&series, "le", bound, count);
    }
    series.suffix = "_sum";
    print_real(&series, NULL, NULL, to_seconds(total_ns));
    series.suffix = "_count";
    print_count(&series, NULL, NULL, count);
}

static void print_counter(struct exposition *page, const char *metric, uint64_t count, const char *help) {
    describe(page, metric, "counter", help);
    print_count(page, NULL, NULL, count);
}

static void print_gauge(struct exposition *page, const char *metric, double level, const char *help) {
    describe(page, metric, "gauge", help);
    print_real(page, NULL, NULL, level);
}

static void print_state(struct exposition *page, const struct report *report, const struct metrics_heading *heading) {
    const struct stream_report *leader = report_leading_stream(report);
    describe(page, "build_info", "gauge", "Always 1; the label holds judder's version.");
    print_count(page, "version", JUDDER_VERSION, 1);
    print_gauge(page, "recording", !heading->ended, "1 until the recording ends.");
    print_gauge(page, "start_time_seconds", heading->started, "When the recording began, in Unix time.");
    print_gauge(page, "update_time_seconds", heading->updated, "When these figures were taken, in Unix time.");
    print_gauge(page, "refresh_hertz", leader ? leader->rate.refresh_hz : 0,
                "The rate of the stream with most frames; 0 if it has none.");
    print_gauge(page, "hang_seconds", leader ? to_seconds(trial_of_stream(report, leader).hang_ns) : 0,
                "How long that stream has now been stalled; 0 if it is not.");
}

static void print_frames(struct exposition *page, const struct totals *totals, const struct meter *meter) {
    print_counter(page, "frames_total", totals->frames, "Intervals between two presents.");
    print_counter(page, "timed_frames_total", totals->timed_frames, "Frames that were on time, early or late.");
    print_counter(page, "early_frames_total", totals->early_frames, "Frames that came a refresh or more too soon.");
    print_counter(page, "missed_refreshes_total", totals->missed_refreshes, "Refreshes that late frames missed.");
    print_counter(page, "handovers_total", totals->handover_freezes, "Freezes at a change of screen.");
    print_counter(page, "gaps_total", totals->gaps, "Intervals of 5 s or more.");
    print_counter(page, "dropped_frames_total", totals->dropped_frames, "Video frames that the program gave up.");
    print_counter(page, "past_due_frames_total", totals->past_due_frames, "Video frames shown after their due time.");
    describe(page, "late_frames_total", "counter", "Late frames, by kind of cause.");
    for (enum kind kind = 0; kind < KINDS; kind++)
        print_count(page, "cause", kind_name(kind), meter->causes[kind].late_frames);
    describe(page, "freezes_total", "counter", "Intervals from 250 ms to 5 s, by kind of cause.");
    for (enum kind kind = 0; kind < KINDS; kind++)
        print_count(page, "cause", kind_name(kind), meter->causes[kind].freezes);
    describe(page, "lost_seconds_total", "counter", "Time lost in late frames, freezes and gaps, by kind of cause.");
    for (enum kind kind = 0; kind < KINDS; kind++)
        print_real(page, "cause", kind_name(kind), to_seconds(meter->causes[kind].lost_ns));
}

static void print_screen(struct exposition *page, const struct report *report) {
    const struct stream_report *leader = report_leading_stream(report);
    struct screen sum = {0};
    ARRAY_EACH (stream, report->streams) {
        const struct screen *screen = &(*stream)->screen;
        const struct distribution *latency = &screen->distributions[SCREEN_LATENCY];
        sum.shown += screen->shown;
        sum.discarded += screen->discarded;
        sum.repeated += screen->repeated;
        sum.held.count += screen->held.count;
        sum.held.lost_ns = min_ns(sum.held.lost_ns + screen->held.lost_ns, TIME_MAX);
        sum.distributions[SCREEN_LATENCY].total_ns =
            min_ns(sum.distributions[SCREEN_LATENCY].total_ns + latency->total_ns, TIME_MAX);
    }
    print_gauge(page, "display_refresh_hertz", leader ? leader->screen.display.refresh_hz : 0,
                "The rate of the display of the stream with most frames; 0 if it is not known.");
    print_counter(page, "shown_pictures_total", sum.shown, "Pictures that reached the screen.");
    print_counter(page, "discarded_pictures_total", sum.discarded, "Pictures that a later one replaced unseen.");
    print_counter(page, "repeated_pictures_total", sum.repeated, "Refreshes that brought no new picture.");
    print_counter(page, "holdups_total", sum.held.count, "Times that the screen stood still after a present.");
    describe(page, "holdup_seconds_total", "counter", "The time that those lost.");
    print_real(page, NULL, NULL, to_seconds(sum.held.lost_ns));
    describe(page, "screen_latency_seconds_total", "counter",
             "From present to screen, summed over the shown pictures.");
    print_real(page, NULL, NULL, to_seconds(sum.distributions[SCREEN_LATENCY].total_ns));
}

static void print_gpu(struct exposition *page, const struct report *report) {
    const struct stream_report *leader = report_leading_stream(report);
    const struct gpu_usage *usage = leader ? &leader->gpu_usage : &(struct gpu_usage){0};
    const struct gpu_usage_entry *last =
        usage->recent.count ? &ARRAY_LAST(usage->recent).usage : &(struct gpu_usage_entry){0};
    uint64_t frames = 0;
    int64_t total_ns = 0;
    ARRAY_EACH (stream, report->streams) {
        frames += (*stream)->totals.gpu.count;
        total_ns = min_ns(total_ns + (*stream)->totals.gpu.total_ns, TIME_MAX);
    }
    print_counter(page, "gpu_frames_total", frames, "Frames that have a GPU time, with --gpu.");
    describe(page, "gpu_frame_seconds_total", "counter", "The GPU time of those frames.");
    print_real(page, NULL, NULL, to_seconds(total_ns));
    print_gauge(
        page, "gpu_busy_ratio",
        usage->recent.count ? (double)last->busy_ns / (double)(ARRAY_LAST(usage->recent).end_ns - last->since_ns) : 0,
        "The share of the last reading in which the GPU worked for the program; 0 if it is not known.");
    print_gauge(page, "gpu_memory_bytes", (double)last->memory_bytes,
                "The program's GPU memory; 0 if it is not known.");
}

static void print_outside(struct exposition *page, const struct report *report, const struct meter *meter) {
    describe(page, "outsider_lost_seconds_total", "counter",
             "Time lost to whoever took the CPU or was at the other end of a wait.");
    ARRAY_EACH (outsider, meter->outsiders) {
        struct exposition series = of_kind(page, outsider_key(outsider->kind));
        print_real(&series, "name", outsider->name, to_seconds(outsider->lost_ns));
    }
    describe(page, "machine_condition_seconds_total", "counter",
             "The time for which each condition of the machine held.");
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (report->machine.watched >> condition & 1)
            print_real(page, "condition", condition_words(condition)->key,
                       to_seconds(report->machine.active_ns[condition]));
}

static void print_frame_times(struct exposition *page, const struct meter *meter) {
    describe(page, "frame_time_seconds", "histogram", "The length of moving frames, freezes and gaps.");
    print_histogram(*page, METER_BOUNDS_NS, METER_BOUNDS, meter->buckets, meter->total_ns);
}

/* `label` may be null. */
static void print_of_kind(const struct exposition *page, enum jd_stream_kind kind, const char *label, const char *value,
                          double amount) {
    struct exposition series = of_kind(page, stream_kind_word(kind));
    print_real(&series, label, value, amount);
}

static void print_cycles(struct exposition *page, const struct metered_cycles cycles[METER_CYCLE_KINDS]) {
    describe(page, "cycles_total", "counter", "Cycles of sound and of loops that were judged by a deadline.");
    for (enum jd_stream_kind kind = JD_STREAM_SOUND; kind <= JD_STREAM_OWN; kind++)
        print_of_kind(page, kind, NULL, NULL, (double)cycles[kind].cycles);
    describe(page, "late_cycles_total", "counter", "Cycles that ended after their deadline.");
    for (enum jd_stream_kind kind = JD_STREAM_SOUND; kind <= JD_STREAM_OWN; kind++)
        print_of_kind(page, kind, NULL, NULL, (double)cycles[kind].late_cycles);
    describe(page, "overruns_total", "counter", "Late cycles that were not only catching up, by kind of cause.");
    for (enum jd_stream_kind kind = JD_STREAM_SOUND; kind <= JD_STREAM_OWN; kind++)
        for (enum kind cause = 0; cause < KINDS; cause++)
            print_of_kind(page, kind, "cause", kind_name(cause), (double)cycles[kind].overruns[cause]);
    describe(page, "cycle_work_seconds_total", "counter", "The time from the cycles' starts to their ends.");
    for (enum jd_stream_kind kind = JD_STREAM_SOUND; kind <= JD_STREAM_OWN; kind++)
        print_of_kind(page, kind, NULL, NULL, to_seconds(cycles[kind].work_ns));
    describe(page, "cycle_wake_seconds", "histogram", "How long after they were due the cycles began.");
    for (enum jd_stream_kind kind = JD_STREAM_SOUND; kind <= JD_STREAM_OWN; kind++)
        print_histogram(of_kind(page, stream_kind_word(kind)), METER_WAKE_BOUNDS_NS, METER_WAKE_BOUNDS,
                        cycles[kind].wake_buckets, cycles[kind].wake_ns);
}

/* Every generation is there from the start, as a rate misses the rise of a series that is new. */
static void print_pauses(struct exposition *page, const struct pause_totals *pauses) {
    describe(page, "pauses_total", "counter", "Collections and other runtime pauses.");
    for (size_t index = 0; index < PAUSE_GENERATIONS; index++)
        print_count(page, "generation", (char[]){(char)('0' + index), '\0'}, pauses->counts[index]);
    describe(page, "pause_seconds_total", "counter", "The time that runtime pauses took.");
    for (size_t index = 0; index < PAUSE_GENERATIONS; index++)
        print_real(page, "generation", (char[]){(char)('0' + index), '\0'}, to_seconds(pauses->times_ns[index]));
    print_counter(page, "long_pauses_total", pauses->long_count, "Runtime pauses that reached --long-pause.");
}

static void print_statistics(struct exposition *page, const struct meter *meter) {
    describe(page, "program_events_total", "counter", "The program's counters.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_COUNTER)
            print_count(page, "name", each->key, each->reading.value);
    describe(page, "program_seconds_total", "counter", "The program's timers.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_SECONDS)
            print_real(page, "name", each->key, (double)each->reading.value / 1e9);
    describe(page, "program_level", "gauge", "The program's gauges.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_GAUGE)
            print_real(page, "name", each->key, (double)(int64_t)each->reading.value);
    describe(page, "program_maximum", "gauge", "The program's maximums, and those of its histograms.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_MAXIMUM || each->kind == JD_STAT_HISTOGRAM)
            print_count(page, "name", each->key, each->reading.value);
    describe(page, "program_median", "gauge", "The medians of the program's histograms.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_HISTOGRAM)
            print_count(page, "name", each->key, each->reading.median);
    describe(page, "program_mean", "gauge", "The means of the program's histograms.");
    ARRAY_EACH (each, meter->statistics)
        if (each->kind == JD_STAT_HISTOGRAM)
            print_real(page, "name", each->key,
                       (double)each->reading.mean + (double)each->reading.mean_billionths / JD_BILLION);
    print_gauge(page, "statistics_left_out", (double)meter->statistics_left_out,
                "The program's statistics that are not among these.");
}

void print_metrics(FILE *out, const struct report *report, const struct meter *meter,
                   const struct metrics_heading *heading) {
    struct exposition page = {out, .program = heading->program};
    print_state(&page, report, heading);
    print_frames(&page, &report->tally.totals, meter);
    print_screen(&page, report);
    print_gpu(&page, report);
    print_outside(&page, report, meter);
    print_frame_times(&page, meter);
    print_cycles(&page, meter->cycles);
    print_pauses(&page, &report->pauses);
    print_statistics(&page, meter);
    describe(&page, "losses_total", "counter", "What judder itself failed to record, by kind.");
    for (enum loss loss = 0; loss < LOSSES; loss++)
        print_count(&page, "kind", LOSS_DESCRIPTIONS[loss].key, report->losses[loss]);
}
