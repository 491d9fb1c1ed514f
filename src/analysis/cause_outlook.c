#include "analysis/cause_outlook.h"

#include "analysis/findings/onset.h"
#include "analysis/findings/periodic.h"
#include "base/units.h"

/* Only the worst causes are tested for a pattern, since each test may err. */
enum { MOST_TESTED = 5 };

void cause_outlook_add(struct cause_outlook *outlook, const struct explained_hitch *hitch) {
    gain_table_add(&outlook->gains, hitch->groups, &hitch->gains, hitch->phase != PHASE_PLAY);
    for (size_t cause = 0; cause < MAX_CAUSES; cause++) {
        uint32_t group = hitch->groups[cause];
        struct occurrence occurrence = hitch->frame;
        bool is_counted = !group;
        occurrence.lost_ns = 0;
        for (size_t other = 0; other < MAX_CAUSES; other++) {
            is_counted |= other < cause && hitch->groups[other] == group;
            occurrence.lost_ns += hitch->groups[other] == group ? hitch->lost_ns[other] : 0;
        }
        if (is_counted)
            continue;
        while (outlook->occurrences.count < group)
            ARRAY_PUSH(outlook->occurrences, (struct occurrences){0});
        occurrences_add(&outlook->occurrences.items[group - 1], occurrence, hitch->phase, &hitch->ops);
    }
}

void cause_outlook_finish(struct cause_outlook *outlook, struct stream_report *stream) {
    ARRAY_EACH (group, stream->groups)
        occurrences_sum_up(&outlook->occurrences.items[group->id - 1], group, outlook->start_up.has_ended);
    stream->fixes = choose_fixes(&outlook->gains, &stream->groups);
    groups_sort(&stream->groups);
}

static bool has_finding(const finding_array *findings, uint32_t stream, enum finding_kind kind) {
    ARRAY_EACH (finding, *findings)
        if (finding->stream == stream && finding->kind == kind)
            return true;
    return false;
}

void find_patterns(struct cause_outlook *outlook, const struct stream_report *stream, int64_t from_ns, int64_t until_ns,
                   finding_array *findings) {
    const struct totals *totals = &stream->totals;
    /* The hitches of a program that draws on demand are its rests, and a slow stream's finding says when it began. */
    if (!stream->groups.count || !totals->frames || has_finding(findings, stream->id, FINDING_ON_DEMAND))
        return;
    bool is_slow = has_finding(findings, stream->id, FINDING_SLOW);
    int64_t frame_ns = totals->steady_frames > totals->frames / 2
                           ? totals->steady_due_ns / (int64_t)totals->steady_frames
                           : totals->duration_ns / (int64_t)totals->frames;
    for (size_t rank = 0; rank < stream->groups.count && rank < MOST_TESTED; rank++) {
        const struct group *group = &stream->groups.items[rank];
        struct occurrences *occurrences = &outlook->occurrences.items[group->id - 1];
        occurrences_sort(&occurrences->latest);
        occurrences_sort(&occurrences->sample);
        struct finding found = {FINDING_PERIODIC, stream->id, .group = group->id};
        if (find_periodic(&occurrences->latest, frame_ns, &found.periodic))
            ARRAY_PUSH(*findings, found);
        found.kind = FINDING_ONSET;
        /* When detail is missing says more of the recording than of the program. */
        if (find_trigger(occurrences, totals, &found.onset) ||
            (!is_slow && group->cause.missing != MISSING_DETAIL &&
             find_onset(occurrences, max_ns(from_ns, outlook->start_up.end_ns), until_ns, &found.onset)))
            ARRAY_PUSH(*findings, found);
    }
}

void cause_outlook_free(struct cause_outlook *outlook) {
    gain_table_free(&outlook->gains);
    ARRAY_EACH (occurrences, outlook->occurrences)
        occurrences_free(occurrences);
    ARRAY_FREE(outlook->occurrences);
}
