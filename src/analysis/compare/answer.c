#include "analysis/compare/answer.h"

static uint64_t freezes_of(const struct stream_report *stream) {
    uint64_t count = 0;
    for (size_t index = 0; stream && index < stream->hitches.count; index++)
        count += counts_as_freeze(stream->hitches.items[index].class);
    return count;
}

static bool freezes_for_new_cause(const struct stream_pair *pair) {
    ARRAY_EACH (hitch, pair->streams[RUN_NEW]->hitches) {
        if (!counts_as_freeze(hitch->class) || !hitch->cause)
            continue;
        const struct cause_change *change = find_cause_change(&pair->causes, hitch->cause, RUN_NEW);
        if (change && change->status == CAUSE_NEW)
            return true;
    }
    return false;
}

static enum answer join_answers(enum answer a, enum answer b) {
    if (a != b && a >= ANSWER_BETTER && b >= ANSWER_BETTER)
        return ANSWER_MIXED;
    return a > b ? a : b;
}

static enum answer answer_of_change(enum change change, bool is_same) {
    if (change == CHANGE_BETTER || change == CHANGE_WORSE)
        return change == CHANGE_BETTER ? ANSWER_BETTER : ANSWER_WORSE;
    return is_same ? ANSWER_SAME : ANSWER_UNCLEAR;
}

static bool pair_has_new_trouble(const struct stream_pair *pair) {
    return pair->has_new_freeze || pair->hang_ns[RUN_NEW];
}

bool comparison_has_new_trouble(const struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs)
        if (pair_has_new_trouble(pair))
            return true;
    return false;
}

static enum answer with_new_trouble(enum answer answer) {
    return answer == ANSWER_BETTER ? ANSWER_MIXED : answer == ANSWER_SAME ? ANSWER_UNCLEAR : answer;
}

static enum answer answer_of(const struct stream_pair *pair) {
    enum answer answer = answer_of_change(pair->time_lost.change, time_lost_is_same(&pair->time_lost));
    for (const struct metric *metric = pair->metrics; metric < pair->metrics + METRICS; metric++) {
        /* A longer run thins out the freezes of its start-up, which is no gain while more time is lost. */
        bool is_empty_gain = metric == &pair->metrics[METRIC_FREEZES] && metric->change == CHANGE_BETTER &&
                             time_lost_ratio(&pair->time_lost) > 1;
        answer = join_answers(answer, is_empty_gain ? ANSWER_UNCLEAR
                                                    : answer_of_change(metric->change, metric_is_same(metric)));
    }
    return pair_has_new_trouble(pair) ? with_new_trouble(answer) : answer;
}

void find_answers(struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs) {
        pair->has_new_freeze = freezes_of(pair->streams[RUN_NEW]) > freezes_of(pair->streams[RUN_OLD]) ||
                               (!pair->obstacle && freezes_for_new_cause(pair));
        pair->answer = pair->obstacle ? ANSWER_NONE : answer_of(pair);
        comparison->answer = join_answers(comparison->answer, pair->answer);
    }
    if (comparison->outcome == OUTCOME_NO_VERDICT)
        comparison->answer = ANSWER_NONE;
    else if (comparison_has_new_trouble(comparison))
        comparison->answer = with_new_trouble(comparison->answer);
}
