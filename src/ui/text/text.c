#include "ui/text/text.h"
#include "ui/text/sound_text.h"

#include <inttypes.h>

#include "base/units.h"
#include "ui/text/cause_table.h"
#include "ui/text/cost.h"
#include "ui/text/cycles_text.h"
#include "ui/text/findings.h"
#include "ui/text/fixes.h"
#include "ui/text/log_text.h"
#include "ui/text/machine_text.h"
#include "ui/text/marks_text.h"
#include "ui/text/missing_names.h"
#include "ui/text/sentence.h"
#include "ui/text/statistics.h"
#include "ui/text/text_figures.h"

/* A stream with fewer frames than this gets its figures only if it comes first. */
enum { MINOR_FRAMES = 100 };

enum { USUAL_ZONES = 10 };

static void print_count(const struct printer *printer, uint64_t count, const char *noun) {
    if (count) {
        print(printer, PLAIN, ", ");
        print(printer, BAD, "%s", counted_words(count, noun).text);
    }
}

static bool names_all_rates(const struct rate *rate) {
    return rate->change_count <= 2 && rate_change_is_known(&rate->changes[rate->change_count - 1]);
}

/* " at 60.0 Hz, then 30.0 Hz (inferred)". Of many rates it gives the first and the last. */
static void print_rates(const struct printer *printer, const struct rate *rate) {
    print(printer, PLAIN, " at ");
    print_rate_words(printer, rate->changes[0].from_hz);
    if (rate->change_count == 2 && rate_change_is_known(&rate->changes[1])) {
        print(printer, PLAIN, ", then ");
        print_rate_words(printer, rate->changes[1].from_hz);
    }
    print(printer, PLAIN, rate->change_count > 2 ? ", then other rates, and at last " : ", then ");
    print_rate_words(printer, rate->refresh_hz);
    print(printer, PLAIN, "%s", rate->given ? "" : " (inferred)");
}

void print_stream_verdict(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream) {
    if (stream->rate.pacing == PACING_SAMPLED) {
        print_stream_name(printer, report, stream);
        print_sampled(printer, stream);
        return;
    }
    if (stream_has_cycles(stream)) {
        print_stream_name(printer, report, stream);
        print_cycles_verdict(printer, stream, trial_of_stream(report, stream).hang_ns);
        return;
    }
    const struct totals *totals = &stream->totals;
    struct trial trial = trial_of_stream(report, stream);
    bool is_clean = !trial_freezes(&trial) && !totals->early_frames && !totals->dropped_frames &&
                    !totals->past_due_frames && !trial_ran_ahead(&trial);
    print_stream_name(printer, report, stream);
    print(printer, PLAIN, " presented %s", counted_words(totals->frames, "frame").text);
    if (stream->rate.change_count && rate_change_is_known(&stream->rate.changes[0]))
        print_rates(printer, &stream->rate);
    else if (stream->rate.pacing == PACING_FIXED)
        print(printer, PLAIN, " at %.1f Hz%s", stream->rate.refresh_hz, stream->rate.given ? "" : " (inferred)");
    else if (stream->rate.pacing == PACING_FREE)
        print(printer, PLAIN, " at no fixed rate, %.1f fps on average", totals_average_fps(totals));
    print(printer, PLAIN, ": ");
    if (!totals->timed_frames && stream->on_demand_frames)
        print(printer, PLAIN, "none timed");
    else if (!totals->moving_frames && totals->static_frames)
        print(printer, PLAIN, "nothing moved");
    else if (!totals->timed_frames)
        print(printer, WARNING, "too few to tell which were late");
    else if (!totals->late_frames)
        print(printer, is_clean ? GOOD : PLAIN, "none late");
    else
        print(printer, BAD, "%s late (%s)", count_words(totals->late_frames).text,
              share_words(totals->late_frames, totals->timed_frames).text);
    print_count(printer, totals->freezes, "freeze");
    print_count(printer, totals->gaps, "gap");
    if (totals->handover_freezes)
        print(printer, PLAIN, ", %s", counted_words(totals->handover_freezes, "handover").text);
    if (totals->early_frames)
        print(printer, WARNING, ", %s early", count_words(totals->early_frames).text);
    if (totals->past_due_frames && totals->due_frames)
        print(printer, BAD, ", %s past due (%s) by up to %s", count_words(totals->past_due_frames).text,
              share_words(totals->past_due_frames, totals->due_frames).text,
              duration_words(totals->worst_lateness_ns).text);
    if (totals->dropped_frames)
        print(printer, WARNING, ", %s dropped (%s)", count_words(totals->dropped_frames).text,
              share_words(totals->dropped_frames, totals_video_frames(totals)).text);
    if (stream->rate.change_count && !names_all_rates(&stream->rate))
        print(printer, WARNING, ", %s of rate", counted_words(stream->rate.change_count, "change").text);
    if (trial.hang_ns)
        print(printer, BAD, ", then hung for %s", duration_words(trial.hang_ns).text);
    if (stream->on_demand_frames)
        print(printer, PLAIN, "; %s not judged, while it seemed to be a secondary window that draws on demand",
              count_words(stream->on_demand_frames).text);
    end_line(printer);
    print_pace_warning(printer, &trial);
}

static void print_advice(const struct printer *printer, const struct stream_report *stream) {
    uint32_t given = 0;
    ARRAY_EACH (group, stream->groups) {
        const char *advice = missing_advice(group->cause.missing);
        if (!advice || given >> group->cause.missing & 1)
            continue;
        if (!given)
            end_line(printer);
        given |= 1u << group->cause.missing;
        print(printer, FAINT, "%s", advice);
        end_line(printer);
    }
}

static void print_stream(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                         const struct text_options *options, bool is_first) {
    print_stream_verdict(printer, report, stream);
    if (stream->rate.pacing == PACING_SAMPLED)
        return;
    print_xruns(printer, stream);
    print_findings(printer, report, stream);
    if (report->is_log)
        print_worst_hitches(printer, report, stream, options->most_causes);
    if (stream->groups.count)
        print_cause_table(printer, report, stream, options->most_causes);
    print_fixes(printer, report, stream);
    print_unusual_counters(printer, &report->statistics, stream->id, options->most_causes);
    print_advice(printer, stream);
    if (stream_has_cycles(stream))
        print_cycles_figures(printer, stream);
    else if (is_first || stream->totals.frames >= MINOR_FRAMES)
        print_stream_figures(printer, report, stream);
}

static void print_range(const struct printer *printer, const struct report *report, bool has_frames) {
    if (has_frames)
        end_line(printer);
    print(printer, has_frames ? FAINT : WARNING, "%s from %s to %s",
          has_frames ? "These are the frames" : "There are no frames",
          report->from_ns ? duration_words(report->from_ns).text : "the start",
          report->to_ns ? duration_words(report->to_ns).text : "the end");
    print(printer, has_frames ? FAINT : WARNING, ", of %s in all.",
          duration_words(max_ns(report->end_ns - report->start_ns, 0)).text);
    end_line(printer);
}

static void print_hint(const struct printer *printer, const struct report *report, const char *path) {
    ARRAY_EACH (stream, report->streams) {
        if (!(*stream)->groups.count)
            continue;
        const char *quote =
            path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./")] ? "'" : "";
        print_evidence(printer, report);
        print(printer, FAINT, "One frame step by step: judder report %s%s%s --frame %" PRIu64, quote, path, quote,
              (*stream)->groups.items[0].worst_frame);
        end_line(printer);
        print(printer, FAINT, "All of it in a browser: judder report %s%s%s --html report.html", quote, path, quote);
        end_line(printer);
        return;
    }
}

static void print_footer(const struct printer *printer, const struct report *report, const char *path) {
    end_line(printer);
    print_machine(printer, report);
    print_cost(printer, report);
    if (path)
        print_hint(printer, report, path);
}

void print_report(const struct printer *printer, const struct report *report, const struct text_options *options) {
    size_t shown = 0;
    struct missing_names missing;
    struct printer watched = watch_names(&missing, printer);
    print_marks(&watched, report, options->most_causes, false);
    /* Compositors come last, since the game is what the reader asks about. */
    for (int compositors = 0; compositors <= 1; compositors++) {
        ARRAY_EACH (stream, report->streams) {
            if (!(*stream)->totals.frames || is_compositor(*stream) != compositors)
                continue;
            if (shown++)
                end_line(printer);
            print_stream(&watched, report, *stream, options, shown == 1);
        }
    }
    print_run_figures(printer, report);
    print_zone_table(printer, report, USUAL_ZONES);
    if (report->from_ns || report->to_ns)
        print_range(printer, report, shown);
    else if (!shown)
        print_no_frames(printer, report);
    print_caveats(printer, report);
    if (!report->is_log) {
        print_footer(printer, report, options->path);
        print_names_advice(&missing);
    }
}
