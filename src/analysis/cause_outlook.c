#include "analysis/cause_outlook.h"

#include "analysis/findings/onset.h"
#include "analysis/findings/periodic.h"
#include "base/units.h"

/* Only the worst causes are tested for a pattern, since each test may err. */
enum { MOST_TESTED = 5 };

void cause_outlook_add(struct cause_outlook *outlook, const struct explained_hitch *hitch) {
    struct gains gains = hitch->gains;
    for (struct gain *gain = gains.of; gain < gains.of + CAUSE_SETS; gain++) {
        int64_t followers = gain->frames_on_time ? (int64_t)hitch->frame.followers : 0;
        gain->frames_on_time += followers;
        gain->late_frames += followers;
    }
    gain_table_add(&outlook->gains, hitch->groups, &gains, hitch->phase != PHASE_PLAY);
    for (size_t cause = 0; cause < MAX_CAUSES; cause++) {
        uint32_t group = hitch->groups[cause];
        struct occurrence occurrence = hitch->frame;
        bool is_counted = !group;
        occurrence.lost_ns = 0;
        occurrence.followers = cause ? 0 : occurrence.followers;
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
        occurrences_sum_up(&outlook->occurrences.items[group->id - 1], group, &outlook->start_up);
    stream->fixes = choose_fixes(&outlook->gains, &stream->groups);
    groups_sort(&stream->groups);
}

static bool has_finding(const finding_array *findings, uint32_t stream, enum finding_kind kind) {
    ARRAY_EACH (finding, *findings)
        if (finding->stream == stream && finding->kind == kind)
            return true;
    return false;
}

/* A stream, as its causes are tested. */
struct pattern_search {
    const struct stream_report *stream;
    int64_t from_ns, until_ns; /* of its play */
    finding_array *findings;
};

static void test_period(const struct pattern_search *search, struct occurrences *occurrences, uint32_t group) {
    const struct totals *totals = &search->stream->totals;
    int64_t frame_ns = totals->steady_frames > totals->frames / 2
                           ? totals->steady_due_ns / (int64_t)totals->steady_frames
                           : totals->duration_ns / (int64_t)totals->frames;
    struct finding found = {FINDING_PERIODIC, search->stream->id, .group = group};
    occurrences_sort(&occurrences->latest);
    if (find_periodic(&occurrences->latest, frame_ns, &found.periodic))
        ARRAY_PUSH(*search->findings, found);
}

/* A slow stream's own finding says when it began. */
static void test_onset(const struct pattern_search *search, struct occurrences *occurrences, uint32_t group) {
    struct finding found = {FINDING_ONSET, search->stream->id, .group = group};
    occurrences_sort(&occurrences->sample);
    if (find_trigger(occurrences, &search->stream->totals, &found.onset) ||
        (!has_finding(search->findings, found.stream, FINDING_SLOW) &&
         find_onset(occurrences, search->from_ns, search->until_ns, &found.onset)))
        ARRAY_PUSH(*search->findings, found);
}

void find_patterns(struct cause_outlook *outlook, struct stream_report *stream, int64_t from_ns, int64_t until_ns,
                   finding_array *findings) {
    /* The hitches of a program that draws on demand are its rests, which need no fix. */
    if (has_finding(findings, stream->id, FINDING_ON_DEMAND)) {
        stream->fixes.count = 0;
        return;
    }
    if (!stream->totals.frames || stream->rate.pacing == PACING_SAMPLED)
        return;
    struct pattern_search search = {stream, max_ns(from_ns, outlook->start_up.end_ns), until_ns, findings};
    for (size_t rank = 0; rank < stream->groups.count && rank < MOST_TESTED; rank++) {
        const struct group *group = &stream->groups.items[rank];
        /* When detail is missing says more of the recording than of the program. */
        if (group->cause.missing == MISSING_DETAIL)
            continue;
        test_period(&search, &outlook->occurrences.items[group->id - 1], group->id);
        test_onset(&search, &outlook->occurrences.items[group->id - 1], group->id);
    }
    /* A log has no causes, and one timer may show as several. */
    if (!has_finding(findings, stream->id, FINDING_PERIODIC))
        test_period(&search, &outlook->all_hitches, 0);
    if (!has_finding(findings, stream->id, FINDING_ONSET))
        test_onset(&search, &outlook->all_hitches, 0);
}

void cause_outlook_free(struct cause_outlook *outlook) {
    gain_table_free(&outlook->gains);
    ARRAY_EACH (occurrences, outlook->occurrences)
        occurrences_free(occurrences);
    ARRAY_FREE(outlook->occurrences);
    occurrences_free(&outlook->all_hitches);
}
