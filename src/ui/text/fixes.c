#include "ui/text/fixes.h"

#include "base/units.h"
#include "ui/text/advice.h"
#include "ui/text/cause_name.h"

static uint64_t count_left(uint64_t count, int64_t fewer) {
    return (uint64_t)max_ns(0, (int64_t)(count % (uint64_t)TIME_MAX) - fewer);
}

static uint64_t late_frames_left(const struct stream_report *stream, const struct gain *gain) {
    return count_left(stream->totals.late_frames, gain->late_frames);
}

static uint64_t freezes_left(const struct stream_report *stream, const struct gain *gain) {
    return count_left(stream->totals.freezes + stream->totals.gaps, gain->freezes);
}

/* What a fix adds to those before it. */
static struct gain added_by(const struct fixes *fixes, size_t index) {
    struct gain added = fixes->best[index].gain;
    if (index) {
        added.frames_on_time -= fixes->best[index - 1].gain.frames_on_time;
        added.saved_ns -= fixes->best[index - 1].gain.saved_ns;
    }
    return added;
}

void print_gain(const struct printer *printer, enum style style, const struct gain *gain, bool of_cycles,
                bool adds_to_others) {
    const char *noun = of_cycles ? (adds_to_others ? "more cycle" : "cycle") : adds_to_others ? "more frame" : "frame";
    if (gain->frames_on_time > 0)
        print(printer, style, "%s on time, ", counted_words((uint64_t)gain->frames_on_time, noun).text);
    print(printer, style, "%s saved", gain->saved_ns > 0 ? duration_words(gain->saved_ns).text : "no time");
    if (gain->frames_on_time <= 0)
        print(printer, style, ", %s its %s stay late", gain->saved_ns > 0 ? "but" : "and",
              of_cycles ? "cycles" : "frames");
}

/* What would remain after the first `count` fixes. */
static void print_remainder(const struct printer *printer, const struct stream_report *stream, size_t count) {
    const struct gain *gain = &stream->fixes.best[count - 1].gain;
    uint64_t late = late_frames_left(stream, gain), freezes = freezes_left(stream, gain);
    /* A freeze is not among the timed frames until it is fixed. */
    uint64_t timed = stream->totals.timed_frames + (uint64_t)gain->freezes;
    print(printer, PLAIN, "That would leave ");
    if (late && timed)
        print(printer, STRONG, "%s late (%s)", count_words(late).text, share_words(late, timed).text);
    else
        print(printer, STRONG, "none late");
    if (freezes)
        print(printer, PLAIN, ", and %s", counted_words(freezes, "freeze").text);
    if (freezes && stream->totals.gaps)
        print(printer, PLAIN, freezes > 1 ? " or gaps" : " or gap");
    print(printer, PLAIN, ".");
    end_line(printer);
}

void print_after_fixes(const struct printer *printer, const struct stream_report *stream) {
    print_remainder(printer, stream, stream->fixes.count);
}

static bool has_other_streams(const struct report *report, const struct stream_report *stream) {
    ARRAY_EACH (other, report->streams)
        if (*other != stream && (*other)->totals.frames)
            return true;
    return false;
}

static void print_best(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                       size_t most, bool brief) {
    const struct fixes *fixes = &stream->fixes;
    size_t count = fixes->count < most ? fixes->count : most;
    const struct advice *given = NULL;
    if (!count)
        return;
    end_line(printer);
    print(printer, STRONG, count > 1 ? "Best fixes" : "Best fix");
    if (brief && has_other_streams(report, stream))
        print(printer, PLAIN, " for %s%s", stream->name,
              jd_stream_kind_of(stream->source) == JD_STREAM_SOUND ? "'s sound" : "");
    print(printer, PLAIN, ", by a replay of the late %s:", stream_has_cycles(stream) ? "cycles" : "frames");
    end_line(printer);
    for (size_t index = 0; index < count; index++) {
        const struct group *group = stream_group(stream, fixes->best[index].group);
        struct gain added = added_by(fixes, index);
        print(printer, PLAIN, "  %zu. ", index + 1);
        print_group_name(printer, group);
        print(printer, PLAIN, ": ");
        print_gain(printer, PLAIN, &added, stream_has_cycles(stream), index > 0);
        end_line(printer);
        if (!index || (!brief && advice_for_cause(&group->cause) != given))
            print_advice_line(printer, advice_for_cause(&group->cause), 5);
        given = advice_for_cause(&group->cause);
    }
    print_remainder(printer, stream, count);
}

void print_fixes(const struct printer *printer, const struct report *report, const struct stream_report *stream) {
    print_best(printer, report, stream, MAX_FIXES, false);
}

void print_brief_fixes(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                       size_t most) {
    print_best(printer, report, stream, most, true);
}

/* `total` is the gain together with any earlier fixes. */
static json_t *gain_json(const struct stream_report *stream, const struct gain *gain, const struct gain *total) {
    return json_pack("{s:I, s:I, s:I, s:I}", "frames_on_time", (json_int_t)gain->frames_on_time, "saved_ns",
                     (json_int_t)gain->saved_ns, "late_frames_left", (json_int_t)late_frames_left(stream, total),
                     "freezes_left", (json_int_t)freezes_left(stream, total));
}

static json_t *loss_json(const struct hitch_sum *hitches) {
    return json_pack("{s:I, s:I}", "frames", (json_int_t)hitches->frames, "lost_ns", (json_int_t)hitches->lost_ns);
}

json_t *group_outlook_json(const struct stream_report *stream, const struct group *group) {
    const struct hitch_sum *play = &group->play, *loading = &group->loading;
    int64_t first_ns = min_ns(play->frames ? play->first_ns : TIME_MAX, loading->frames ? loading->first_ns : TIME_MAX);
    char *name = group_name(group);
    json_t *object =
        json_pack("{s:s, s:I, s:I, s:o, s:o}", "name", name, "first_ns", (json_int_t)first_ns, "last_ns",
                  (json_int_t)max_ns(play->last_ns, loading->last_ns), "loading",
                  loading->frames ? loss_json(loading) : json_null(), "if_fixed",
                  group_can_be_fixed(group) ? gain_json(stream, &group->if_fixed, &group->if_fixed) : json_null());
    free(name);
    return object;
}

json_t *stream_outlook_json(const struct stream_report *stream) {
    int64_t loading_ns = 0;
    ARRAY_EACH (group, stream->groups)
        loading_ns = min_ns(loading_ns + group->loading.lost_ns, TIME_MAX);
    json_t *fixes = json_array();
    for (size_t index = 0; index < stream->fixes.count; index++) {
        const struct fix *fix = &stream->fixes.best[index];
        struct gain added = added_by(&stream->fixes, index);
        json_t *object = gain_json(stream, &added, &fix->gain);
        json_object_set_new(object, "cause", json_integer(stream_group(stream, fix->group) - stream->groups.items));
        json_array_append_new(fixes, object);
    }
    return json_pack("{s:{s:I}, s:o}", "loading", "lost_ns", (json_int_t)loading_ns, "fixes", fixes);
}
