#include "ui/text/sound_text.h"

#include "base/units.h"

static const struct {
    const char *key, *clause;
} REASON_WORDS[XRUN_REASONS] = {
    [XRUN_SLOW] = {"slow", "because the sound thread was slow"},
    [XRUN_LOCK] = {"lock", "because the sound thread waited for a lock"},
    [XRUN_BLOCKED] = {"blocked", "because the sound thread was blocked"},
    [XRUN_PREEMPTED] = {"preempted", "because the sound thread lost its CPU"},
    [XRUN_WOKE_LATE] = {"woke_late", "because the sound thread woke late"},
    [XRUN_STOPPED] = {"stopped", "because the process was stopped"},
    [XRUN_ELSEWHERE] = {"elsewhere", "with the fault elsewhere in the graph: another client, the server or the device"},
    [XRUN_UNKNOWN] = {"unknown", "for no known reason"},
};

static bool has_server(const struct stream_report *stream) {
    return jd_stream_kind_of(stream->source) == JD_STREAM_SOUND && stream->source != JD_SOURCE_SDL_AUDIO;
}

static void print_reasons(const struct printer *printer, const struct sound_report *sound) {
    const char *separator = ": ";
    for (enum xrun_reason reason = 0; reason < XRUN_REASONS; reason++) {
        uint64_t count = sound->xruns_by[reason];
        if (count == sound->xruns)
            print(printer, PLAIN, ", %s%s",
                  count == 1   ? ""
                  : count == 2 ? "both "
                               : "all ",
                  REASON_WORDS[reason].clause);
        else if (count)
            print(printer, PLAIN, "%s%s %s", separator, count_words(count).text, REASON_WORDS[reason].clause);
        separator = count ? "; " : separator;
    }
}

void print_xruns(const struct printer *printer, const struct stream_report *stream) {
    const struct sound_report *sound = &stream->sound;
    if (!has_server(stream))
        return;
    if (stream->source == JD_SOURCE_PIPEWIRE)
        print(printer, PLAIN, "PipeWire's clock showed ");
    else
        print(printer, PLAIN, "%s reported ", source_name(stream->source));
    if (sound->xruns) {
        print(printer, BAD, "%s", counted_words(sound->xruns, "xrun").text);
        print_reasons(printer, sound);
    } else {
        print(printer, PLAIN, "no xruns");
    }
    print(printer, PLAIN, ".");
    if (sound->xruns > sound->xruns_by[XRUN_ELSEWHERE] + sound->xruns_by[XRUN_UNKNOWN] + sound->dropouts_with_xruns)
        print(printer, FAINT, " One dropout can count as several.");
    end_line(printer);
}

static void print_quantum(const struct printer *printer, struct quantum quantum) {
    print(printer, PLAIN, "%s (%s)", counted_words(quantum.samples, "sample").text,
          duration_words((int64_t)quantum.samples * SECOND / quantum.rate).text);
}

static struct words time_in_run(const struct report *report, int64_t time_ns) {
    return duration_words(max_ns(time_ns - report->start_ns, 0));
}

void print_quantum_finding(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct quantum_finding *quantum = &finding->quantum;
    print(printer, WARNING, "had its quantum changed");
    if (quantum->changes > 1)
        print(printer, PLAIN, " %s times, first", count_words(quantum->changes).text);
    print(printer, PLAIN, " from ");
    print_quantum(printer, quantum->from);
    print(printer, PLAIN, " to ");
    print_quantum(printer, quantum->to);
    print(printer, PLAIN, ", %s in", time_in_run(report, quantum->first_ns).text);
    if (quantum->least.samples != quantum->from.samples && quantum->least.samples != quantum->to.samples) {
        print(printer, PLAIN, "; the smallest was ");
        print_quantum(printer, quantum->least);
    }
}

void print_priority_finding(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct priority_finding *priority = &finding->priority;
    print(printer, WARNING, "made its sound on a thread with no real-time priority");
    if (priority->lost_ns)
        print(printer, PLAIN, " from %s in", time_in_run(report, priority->lost_ns).text);
    if (priority->gained_ns)
        print(printer, PLAIN, " until %s in", time_in_run(report, priority->gained_ns).text);
    print(printer, PLAIN, ", which any busy program can delay");
}

json_t *sound_json(const struct stream_report *stream) {
    const struct sound_report *sound = &stream->sound;
    if (jd_stream_kind_of(stream->source) != JD_STREAM_SOUND)
        return json_null();
    json_t *reasons = json_object();
    for (enum xrun_reason reason = 0; reason < XRUN_REASONS; reason++)
        json_object_set_new(reasons, REASON_WORDS[reason].key, json_count(sound->xruns_by[reason]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "quantum",
                     sound->rate ? json_count(sound->quantum) : json_null(), "rate_hz",
                     sound->rate ? json_count(sound->rate) : json_null(), "real_time",
                     sound->scheduling ? json_boolean(sound->scheduling == JD_SCHEDULING_REAL_TIME) : json_null(),
                     "xruns", has_server(stream) ? json_count(sound->xruns) : json_null(), "xruns_by", reasons,
                     "dropouts_with_xruns", json_count(sound->dropouts_with_xruns));
}
