#include "ui/text/pattern_text.h"

#include "base/units.h"
#include "ui/text/cause_name.h"

static const struct stream_report *stream_of(const struct report *report, const struct finding *finding) {
    struct stream_report *const *stream = report->streams.items;
    while ((*stream)->id != finding->stream)
        stream++;
    return *stream;
}

static void print_subject(const struct printer *printer, const struct report *report, const struct finding *finding) {
    print(printer, PLAIN, finding->group ? "is held up by " : "is held up");
    if (finding->group)
        print_group_name(printer, stream_group(stream_of(report, finding), finding->group));
}

void print_periodic(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct periodic_finding *periodic = &finding->periodic;
    struct words frames =
        counted_words(periodic->period_frames, stream_has_cycles(stream_of(report, finding)) ? "cycle" : "frame");
    print_subject(printer, report, finding);
    print(printer, WARNING, " every %s", periodic->period_ns ? duration_words(periodic->period_ns).text : frames.text);
    if (!periodic->period_ns)
        print(printer, PLAIN, " (about %s)", duration_words(periodic->median_ns).text);
    else if (periodic->period_frames)
        print(printer, PLAIN, " (%s)", frames.text);
}

static void print_trigger(const struct printer *printer, const struct onset_finding *onset) {
    print(printer, WARNING, " %s in frames with %s%s", onset->hitches_with == onset->hitches ? "only" : "almost only",
          strcmp(onset->op, "input") ? "the op " : "", onset->op);
    print(printer, PLAIN, ": %s of its %s hitches were in those, which are %s of all frames",
          count_words(onset->hitches_with).text, count_words(onset->hitches).text,
          share_words((uint64_t)(onset->share_of_frames * 1e6), 1000000).text);
}

void print_onset(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct onset_finding *onset = &finding->onset;
    struct words time = duration_words(max_ns(onset->time_ns - report->start_ns, 0));
    print_subject(printer, report, finding);
    switch (onset->how) {
    case ONSET_BEGAN:
        print(printer, WARNING, " only after %s", time.text);
        break;
    case ONSET_QUICKENED:
        print(printer, WARNING, " about %.0f times as often after %s", onset->factor, time.text);
        break;
    case ONSET_LENGTHENED:
        print(printer, WARNING, " for longer as the run goes on");
        print(printer, PLAIN, ": a hitch grew from %s to %s", duration_words(onset->early_ns).text,
              duration_words(onset->late_ns).text);
        break;
    case ONSET_TRIGGERED:
        print_trigger(printer, onset);
        break;
    }
}

static json_t *integer_or_null(int64_t value) {
    return value ? json_integer(value) : json_null();
}

json_t *pattern_json(const struct report *report, const struct finding *finding) {
    const struct stream_report *stream = stream_of(report, finding);
    json_t *cause =
        finding->group ? json_integer(stream_group(stream, finding->group) - stream->groups.items) : json_null();
    if (finding->kind == FINDING_PERIODIC)
        return json_pack("{s:o, s:o, s:o}", "cause", cause, "period_ns", integer_or_null(finding->periodic.period_ns),
                         "period_frames", integer_or_null((int64_t)finding->periodic.period_frames));
    return json_pack("{s:o, s:o, s:s?}", "cause", cause, "time_ns", integer_or_null(finding->onset.time_ns), "op",
                     finding->onset.op);
}
