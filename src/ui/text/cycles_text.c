#include "ui/text/cycles_text.h"

#include <math.h>

#include "ui/text/text_figures.h"

enum { COLUMNS = 4 };

/* The share of cycles that did at least this well. */
static const double PERCENTS[COLUMNS] = {50, 99, 99.9, 100};

struct words fine_duration_words(int64_t ns) {
    struct words words;
    if (llabs(ns) < MILLISECOND - MICROSECOND / 2)
        snprintf(words.text, sizeof words.text, "%lld µs", llround((double)ns / 1e3));
    else
        snprintf(words.text, sizeof words.text, "%s%.40s", ns < 0 ? "-" : "", duration_words(llabs(ns)).text);
    return words;
}

static double period_ns(const struct stream_report *stream) {
    return stream->rate.refresh_hz > 0 ? 1e9 / stream->rate.refresh_hz : 0;
}

static double figure_ns(const struct cycle_totals *totals, enum cycle_measure measure, double percent) {
    const struct distribution *distribution = &totals->distributions[measure];
    if (measure == CYCLE_SLACK)
        return cycle_slack_percentile_ns(totals, 100 - percent);
    return percent < 100 ? distribution_percentile_ns(distribution, percent) : (double)distribution->max_ns;
}

static uint64_t count_of(const struct cycle_totals *totals, enum cycle_measure measure) {
    return totals->distributions[measure == CYCLE_SLACK ? CYCLE_WORK : measure].count;
}

void print_cycles_verdict(const struct printer *printer, const struct stream_report *stream, int64_t hang_ns) {
    const struct totals *totals = &stream->totals;
    bool is_sound = jd_stream_kind_of(stream->source) == JD_STREAM_SOUND;
    print(printer, PLAIN, is_sound ? " ran %s of sound" : " ran %s", counted_words(totals->frames, "cycle").text);
    if (is_sound)
        print(printer, PLAIN, " through %s", source_name(stream->source));
    else if (stream->source == JD_SOURCE_TIMER)
        print(printer, PLAIN, " on a timer");
    double ns = period_ns(stream);
    if (ns > 0)
        print(printer, PLAIN, ", %s %.4g %s", stream->rate.change_count ? "at last one every" : "one every",
              ns < 999500 ? ns / 1e3 : ns / 1e6, ns < 999500 ? "µs" : "ms");
    print(printer, PLAIN, ": ");
    if (!totals->timed_frames)
        print(printer, WARNING, "none had a deadline to meet");
    else if (!totals->late_frames)
        print(printer, hang_ns ? PLAIN : GOOD, is_sound ? "no dropouts" : "none late");
    else if (is_sound)
        print(printer, BAD, "%s", counted_words(totals_overruns(totals), "dropout").text);
    else
        print(printer, BAD, "%s late (%s)", count_words(totals->late_frames).text,
              share_words(totals->late_frames, totals->timed_frames).text);
    if (totals->cycles.catching_up && is_sound)
        print(printer, PLAIN, ", over %s", counted_words(totals->late_frames, "late cycle").text);
    else if (totals->cycles.catching_up)
        print(printer, PLAIN, ", %s of them only while catching up", count_words(totals->cycles.catching_up).text);
    if (hang_ns)
        print(printer, BAD, ", then hung for %s", duration_words(hang_ns).text);
    end_line(printer);
}

static void print_row(const struct printer *printer, const struct cycle_totals *totals, enum cycle_measure measure,
                      const char *label, const char *meaning) {
    if (!count_of(totals, measure))
        return;
    print_label(printer, label);
    for (size_t column = 0; column < COLUMNS; column++) {
        long long us = llround(figure_ns(totals, measure, PERCENTS[column]) / 1e3);
        struct words count = count_words((uint64_t)llabs(us));
        print(printer, us < 0 ? BAD : PLAIN, "%*s%s  ",
              9 - (int)strlen(count.text) > 0 ? 9 - (int)strlen(count.text) : 0, us < 0 ? "-" : "", count.text);
    }
    print(printer, FAINT, "%s", meaning);
    end_line(printer);
}

void print_cycles_figures(const struct printer *printer, const struct stream_report *stream) {
    const struct cycle_totals *totals = &stream->totals.cycles;
    if (!count_of(totals, CYCLE_WORK))
        return;
    end_line(printer);
    print(printer, FAINT, "µs        %9s  %9s  %9s  %9s", "median", "99%", "99.9%", "worst");
    end_line(printer);
    print_row(printer, totals, CYCLE_WAKE, "wake-up", "from when a cycle was due to its start");
    print_row(printer, totals, CYCLE_WORK, "work", "from its start to its end");
    print_row(printer, totals, CYCLE_SLACK, "slack", "from its end to its deadline");
}

void print_cycle(const struct printer *printer, const struct hitch *hitch) {
    const struct cycle *cycle = &hitch->cycle;
    if (cycle->flags & JD_CYCLE_HAS_DUE_TIME)
        print(printer, PLAIN, "It began %s after it was due, and", fine_duration_words(cycle->wake_ns).text);
    else
        print(printer, PLAIN, "It");
    print(printer, PLAIN, " ran for %s, to %s %s its deadline.%s", fine_duration_words(cycle->work_ns).text,
          fine_duration_words(llabs(cycle->slack_ns)).text, cycle->slack_ns < 0 ? "after" : "before",
          hitch->is_catching_up ? " It was only catching up after the cycle before." : "");
    end_line(printer);
}

static json_t *figures_json(const struct cycle_totals *totals, enum cycle_measure measure) {
    static const char *const KEYS[COLUMNS] = {"median", "p99", "p99.9", "worst"};
    static const char *const SLACK_KEYS[COLUMNS] = {"median", "p1", "p0.1", "least"};
    if (!count_of(totals, measure))
        return json_null();
    json_t *object = json_object();
    for (size_t column = 0; column < COLUMNS; column++)
        json_object_set_new(object, (measure == CYCLE_SLACK ? SLACK_KEYS : KEYS)[column],
                            json_real(round(figure_ns(totals, measure, PERCENTS[column]) / 1e3)));
    return object;
}

json_t *cycles_json(const struct stream_report *stream) {
    const struct cycle_totals *totals = &stream->totals.cycles;
    if (!stream_has_cycles(stream))
        return json_null();
    return json_pack("{s:f, s:o, s:o, s:o, s:o, s:o}", "period_us", round(period_ns(stream)) / 1e3, "overruns",
                     json_count(totals_overruns(&stream->totals)), "catching_up", json_count(totals->catching_up),
                     "wake_us", figures_json(totals, CYCLE_WAKE), "work_us", figures_json(totals, CYCLE_WORK),
                     "slack_us", figures_json(totals, CYCLE_SLACK));
}

json_t *cycle_json(const struct hitch *hitch) {
    const struct cycle *cycle = &hitch->cycle;
    if (!cycle->period_ns)
        return json_null();
    return json_pack("{s:o, s:I, s:I, s:b}", "wake_ns",
                     cycle->flags & JD_CYCLE_HAS_DUE_TIME ? json_integer(cycle->wake_ns) : json_null(), "work_ns",
                     (json_int_t)cycle->work_ns, "slack_ns", (json_int_t)cycle->slack_ns, "catching_up",
                     hitch->is_catching_up);
}
