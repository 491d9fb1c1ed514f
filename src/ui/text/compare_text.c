#include "ui/text/compare_text.h"

#include <math.h>

#include "base/error.h"
#include "ui/text/cycles_text.h"
#include "ui/text/log_text.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

static const char *const RUN_WORDS[RUNS] = {"old", "new"};

static const char *const OBSTACLES[] = {
    [OBSTACLE_MISSING] = "has no frames",
    [OBSTACLE_SAMPLED] = "was sampled, so its rows are not frames",
    [OBSTACLE_TOO_FEW] = "has too few timed frames, under 100",
};
_Static_assert(COMPARE_LEAST_FRAMES == 100, "the message gives the number");

static const char *const METRIC_WORDS[METRICS] = {"late frames, %", "freezes an hour", "median, ms",
                                                  "p95, ms",        "p99, ms",         "p99.9, ms"};

static int decimals_for(double value) {
    return value >= 100 || value <= 0 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 3;
}

static void print_estimate(const struct printer *printer, struct estimate estimate) {
    char bounds[96];
    if (isfinite(estimate.high))
        snprintf(bounds, sizeof bounds, "(%.*f to %.*f)", decimals_for(estimate.low), estimate.low,
                 decimals_for(estimate.high), estimate.high);
    else
        snprintf(bounds, sizeof bounds, "(%.*f or more)", decimals_for(estimate.low), estimate.low);
    print(printer, PLAIN, " %6.*f ", decimals_for(estimate.value), estimate.value);
    print(printer, FAINT, "%-17s", bounds);
}

/* `ratio` is 0 if there is none. */
static void print_change(const struct printer *printer, enum change change, double ratio, bool is_same) {
    if (change == CHANGE_UNCLEAR) {
        print(printer, PLAIN, "  %s", is_same ? "same" : "could be chance");
        return;
    }
    bool is_worse = change == CHANGE_WORSE;
    print(printer, is_worse ? BAD : GOOD, "  %s", is_worse ? "worse" : "better");
    if (isfinite(ratio) && ratio > 0)
        print(printer, PLAIN, ", %.*f times the old", decimals_for(ratio), ratio);
}

static void print_time_lost(const struct printer *printer, const struct time_lost *time_lost) {
    if (time_lost->change == CHANGE_UNKNOWN)
        return;
    print(printer, PLAIN, "  %-13s", "time lost");
    for (enum run run = 0; run < RUNS; run++) {
        struct words lost = time_lost->lost_ns[run] ? duration_words(time_lost->lost_ns[run]) : (struct words){"0"};
        print(printer, PLAIN, " %8s ", lost.text);
        print(printer, FAINT, "of %-*s", run == RUN_OLD ? 12 : 14, duration_words(time_lost->duration_ns[run]).text);
    }
    print_change(printer, time_lost->change, time_lost_ratio(time_lost), time_lost_is_same(time_lost));
    end_line(printer);
}

static void print_metrics(const struct printer *printer, const struct stream_pair *pair) {
    bool has_cycles = stream_has_cycles(pair->streams[RUN_OLD]);
    print(printer, FAINT, "  %-15s %6s %-17s %6s %s", "", "old", "(95% interval)", "new", "(95% interval)");
    end_line(printer);
    print_time_lost(printer, &pair->time_lost);
    for (enum metric_kind kind = 0; kind < METRICS; kind++) {
        const struct metric *metric = &pair->metrics[kind];
        if (has_cycles && kind == METRIC_FREEZES)
            continue;
        print(printer, PLAIN, "  %-15s", has_cycles && kind == METRIC_LATE ? "late cycles, %" : METRIC_WORDS[kind]);
        if (metric->change == CHANGE_UNKNOWN) {
            print(printer, FAINT, " too few %ss", frame_noun(pair->streams[RUN_OLD]));
        } else {
            print_estimate(printer, metric->runs[RUN_OLD]);
            print_estimate(printer, metric->runs[RUN_NEW]);
            print_change(printer, metric->change, metric->ratio.value, metric_is_same(metric));
        }
        end_line(printer);
    }
}

static void print_screen_metrics(const struct printer *printer, const struct stream_pair *pair, bool counts) {
    print(printer, FAINT, "  On the screen%s:", counts ? "" : ", which counts only with --screen");
    end_line(printer);
    for (enum metric_kind kind = 0; kind < METRICS; kind++) {
        const struct metric *metric = &pair->screen_metrics[kind];
        if (metric->change == CHANGE_UNKNOWN)
            continue;
        print(printer, PLAIN, "  %-15s", kind == METRIC_LATE ? "held up, %" : METRIC_WORDS[kind]);
        print_estimate(printer, metric->runs[RUN_OLD]);
        print_estimate(printer, metric->runs[RUN_NEW]);
        print_change(printer, metric->change, metric->ratio.value, metric_is_same(metric));
        end_line(printer);
    }
}

static void print_gpu_metric(const struct printer *printer, const char *label, const struct metric *metric) {
    if (metric->change == CHANGE_UNKNOWN)
        return;
    print(printer, PLAIN, "  %-15s", label);
    print_estimate(printer, metric->runs[RUN_OLD]);
    print_estimate(printer, metric->runs[RUN_NEW]);
    print_change(printer, metric->change, metric->ratio.value, metric_is_same(metric));
    end_line(printer);
}

static void print_causes(const struct printer *printer, const cause_changes *causes, const char *heading, size_t most) {
    static const char *const STATUSES[] = {"new", "grown", "gone"};
    size_t counts[CAUSE_KEPT] = {0};
    size_t left_out = 0;
    ARRAY_EACH (change, *causes) {
        if (change->status == CAUSE_KEPT)
            break;
        if (change == causes->items) {
            end_line(printer);
            print(printer, FAINT, "  %-5s  %16s  %20s  %s", "", heading, "lost", "cause");
            end_line(printer);
        }
        if (counts[change->status]++ >= most) {
            left_out++;
            continue;
        }
        print(printer, change->status == CAUSE_GONE ? GOOD : BAD, "  %-5s", STATUSES[change->status]);
        print(printer, PLAIN, "  %6s -> %6s  %8s -> %8s  ", count_words(change->frames[RUN_OLD]).text,
              count_words(change->frames[RUN_NEW]).text,
              change->frames[RUN_OLD] ? duration_words(change->lost_ns[RUN_OLD]).text : "0",
              change->frames[RUN_NEW] ? duration_words(change->lost_ns[RUN_NEW]).text : "0");
        struct cause cause = cause_change_example(change);
        print_cause(printer, &cause);
        end_line(printer);
    }
    if (left_out) {
        print(printer, FAINT, "  and %s; --all lists them", counted_words(left_out, "smaller change").text);
        end_line(printer);
    }
}

static void print_run(const struct printer *printer, const struct stream_report *stream) {
    print(printer, PLAIN, "%s", counted_words(stream->totals.frames - stream->frames_dropped, frame_noun(stream)).text);
    if (jd_stream_kind_of(stream->source) == JD_STREAM_SOUND)
        print(printer, PLAIN, " of sound");
    if (stream->rate.pacing == PACING_FIXED)
        print(printer, PLAIN, " at %.1f Hz", stream->rate.refresh_hz);
    else
        print(printer, PLAIN, " at no fixed rate");
}

static void print_cautions(const struct printer *printer, const struct stream_pair *pair) {
    const struct rate *old = &pair->streams[RUN_OLD]->rate;
    const struct rate *new = &pair->streams[RUN_NEW]->rate;
    bool has_cycles = stream_has_cycles(pair->streams[RUN_OLD]);
    if (has_cycles) {
        print(printer, FAINT,
              "  The times are from when a cycle was due to its end. A change under 5%% of the period is ignored.");
        end_line(printer);
    }
    if (pair->is_left_out && pair->is_worse) {
        print(printer, WARNING, "  The verdict is the picture's alone. --stream %s grades this stream.",
              has_cycles ? stream_kind_name(pair->streams[RUN_OLD]) : pair->streams[RUN_OLD]->name);
        end_line(printer);
    }
    if (old->pacing != new->pacing || fabs(new->refresh_hz - old->refresh_hz) > 0.02 * old->refresh_hz) {
        print(printer, WARNING, "  The rates differ, so late means something else in each run.%s",
              has_cycles ? "" : " --refresh sets one.");
        end_line(printer);
    }
    const struct metric *late = &pair->metrics[METRIC_LATE];
    if (late->change == CHANGE_UNCLEAR && late->burstiness >= 2 && late->ratio.value >= 2) {
        print(printer, WARNING, "  The late %ss came in few bursts. Longer runs would tell whether they have grown.",
              frame_noun(pair->streams[RUN_OLD]));
        end_line(printer);
    }
    for (enum run run = 0; run < RUNS; run++) {
        if (!pair->hang_ns[run])
            continue;
        print(printer, WARNING,
              "  The %s run ended in a stall of %s, which is no frame. judder report --stalls shows it.",
              RUN_WORDS[run], duration_words(pair->hang_ns[run]).text);
        end_line(printer);
    }
}

void print_pair_caveats(const struct printer *printer, const struct stream_pair *pair) {
    if (pair->obstacle || !pair->streams[RUN_OLD] || !pair->streams[RUN_NEW]) {
        print(printer, WARNING, "Not compared: in the %s run it %s.", RUN_WORDS[pair->obstacle_run],
              OBSTACLES[pair->obstacle]);
        end_line(printer);
    } else {
        print_cautions(printer, pair);
    }
}

static void print_pair(const struct printer *printer, const struct comparison *comparison,
                       const struct stream_pair *pair, size_t most_causes) {
    const struct stream_report *old = pair->streams[RUN_OLD];
    const struct stream_report *new = pair->streams[RUN_NEW];
    print_stream_name(printer, comparison->runs[old ? RUN_OLD : RUN_NEW].report, old ? old : new);
    if (old && new &&strcmp(old->name, new->name) != 0)
        print(printer, STRONG, ", now %s", new->name);
    if (pair->obstacle || !old || !new) {
        print(printer, FAINT, " is not compared: in the %s run it %s.", RUN_WORDS[pair->obstacle_run],
              OBSTACLES[pair->obstacle]);
        end_line(printer);
        return;
    }
    print(printer, PLAIN, ": ");
    print_run(printer, old);
    print(printer, PLAIN, ", then ");
    print_run(printer, new);
    end_line(printer);
    print_metrics(printer, pair);
    print_gpu_metric(printer, "GPU median, ms", &pair->gpu.median);
    print_gpu_metric(printer, "GPU p99, ms", &pair->gpu.p99);
    if (pair->has_screen)
        print_screen_metrics(printer, pair, comparison->runs[RUN_NEW].screen_counts);
    print_cautions(printer, pair);
    print_causes(printer, &pair->causes, stream_has_cycles(old) ? "cycles" : "frames", most_causes);
    end_line(printer);
}

static void write_without_green(void *context, enum style style, const char *text) {
    pass_span(context, style == GOOD ? PLAIN : style, text);
}

void print_comparison(const struct printer *given, const struct comparison *comparison, size_t most_causes) {
    /* Green would be read as "all is well". */
    struct printer without_green = {(void *)given, write_without_green};
    const struct printer *printer = comparison_has_new_trouble(comparison) ? &without_green : given;
    enum { MOST_OBSTACLES = 3 };
    size_t obstacles = 0;
    ARRAY_EACH (pair, comparison->pairs)
        if (!pair->obstacle || obstacles++ < MOST_OBSTACLES)
            print_pair(printer, comparison, pair, most_causes);
    if (obstacles > MOST_OBSTACLES) {
        print(printer, FAINT, "Nor %s; --json lists them all.",
              obstacles == MOST_OBSTACLES + 1 ? "is one more stream" : "are the other streams");
        end_line(printer);
    }
    for (enum run run = 0; run < RUNS; run++) {
        const struct report *report = comparison->runs[run].report;
        if (report->log.skipped_rows) {
            print(printer, WARNING, "%s: ", comparison->runs[run].name);
            print_skipped_rows(printer, &report->log);
        } else if (!report->is_log && (report->run.segment || !report->whole)) {
            print(printer, WARNING, "%s holds only a part of its run.", comparison->runs[run].name);
            end_line(printer);
        }
    }
    if (comparison->outcome == OUTCOME_NO_VERDICT)
        return;
    print_comparison_answer(printer, comparison);
    end_line(printer);
}

void say_why_no_verdict(const struct comparison *comparison, const char *stream_name) {
    const struct stream_pair *pair = comparison->pairs.items;
    if (!pair) {
        say("no verdict: neither %s nor %s has frames%s%s", comparison->runs[RUN_OLD].name,
            comparison->runs[RUN_NEW].name, stream_name ? " of " : "", stream_name ? stream_name : "");
        return;
    }
    say("no verdict: in %s, %s %s", comparison->runs[pair->obstacle_run].name,
        pair->streams[pair->streams[RUN_OLD] ? RUN_OLD : RUN_NEW]->name, OBSTACLES[pair->obstacle]);
}
