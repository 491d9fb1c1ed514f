#include "analysis/report.h"

void report_free(struct report *report) {
    ARRAY_EACH (stream, report->unlisted_streams)
        ARRAY_PUSH(report->streams, *stream);
    ARRAY_FREE(report->unlisted_streams);
    ARRAY_EACH (stream, report->streams) {
        totals_free(&(*stream)->totals);
        screen_free(&(*stream)->screen);
        gpu_usage_free(&(*stream)->gpu_usage);
        ARRAY_FREE((*stream)->hitches);
        ARRAY_FREE((*stream)->groups);
        path_sum_free(&(*stream)->path);
        free(*stream);
    }
    ARRAY_EACH (stall, report->stalls)
        ARRAY_FREE(stall->threads);
    ARRAY_EACH (frame, report->frames)
        ARRAY_FREE(frame->steps);
    ARRAY_FREE(report->streams);
    ARRAY_FREE(report->findings);
    ARRAY_FREE(report->stalls);
    ARRAY_FREE(report->frames);
    trace_log_free(&report->traces);
    ARRAY_FREE(report->notes);
    marks_free(&report->marks);
    ARRAY_FREE(report->facts);
    ARRAY_FREE(report->machine.facts);
    profile_free(&report->profile);
    statistics_free(&report->statistics);
    totals_free(&report->tally.totals);
}

const char *report_fact(const struct report *report, const char *key) {
    ARRAY_EACH (fact, report->facts)
        if (!strcmp(fact->key, key))
            return fact->value;
    return NULL;
}

const char *stream_kind_word(enum jd_stream_kind kind) {
    static const char *const NAMES[] = {"picture", "sound", "timer", "own"};
    return NAMES[kind];
}

bool stream_answers_to(const struct stream_report *stream, const char *name) {
    return !strcmp(stream->name, name) || !strcmp(stream_kind_name(stream), name);
}

static bool leads(const struct stream_report *stream, const struct stream_report *leader) {
    if (stream_is_beside_picture(stream) != stream_is_beside_picture(leader))
        return stream_is_beside_picture(leader);
    return leader->ended != stream->ended ? leader->ended : stream->totals.frames > leader->totals.frames;
}

const struct stream_report *report_leading_stream(const struct report *report) {
    const struct stream_report *leader = NULL;
    ARRAY_EACH (each, report->streams) {
        const struct stream_report *stream = *each;
        if (stream->totals.frames && (!leader || leads(stream, leader)))
            leader = stream;
    }
    return leader;
}

bool report_has_note(const struct report *report, enum note_kind kind) {
    ARRAY_EACH (note, report->notes)
        if (note->kind == kind)
            return true;
    return false;
}

const struct group *stream_group(const struct stream_report *stream, uint32_t id) {
    const struct group *group = stream->groups.items;
    while (group->id != id)
        group++;
    return group;
}
