/* The sentences that end a comparison: is the new run worse, and did a fix help? */
#include "ui/text/compare_text.h"

#include "ui/text/cycles_text.h"

enum style comparison_style(const struct comparison *comparison) {
    if (comparison->outcome == OUTCOME_WORSE)
        return BAD;
    if (comparison->answer == ANSWER_BETTER)
        return GOOD;
    bool is_calm = comparison->answer == ANSWER_SAME || comparison->answer == ANSWER_UNCLEAR;
    return is_calm && !comparison_has_new_trouble(comparison) ? PLAIN : WARNING;
}

/* Why a run that no count shows to be worse is still not good. Null if nothing is amiss. */
static const char *reservation(const struct comparison *comparison) {
    const char *words = NULL;
    ARRAY_EACH (pair, comparison->pairs) {
        if (pair->hang_ns[RUN_NEW])
            return pair->hung ? "it ended in a hang" : "it still ends in a hang";
        if (pair->has_new_freeze)
            words = "it has a new freeze";
        else if (pair->time_lost.change == CHANGE_WORSE && !words)
            words = "its hitches lost more time";
    }
    return words;
}

static void print_verdict(const struct printer *printer, const struct comparison *comparison) {
    const char *old = comparison->runs[RUN_OLD].name;
    const char *new = comparison->runs[RUN_NEW].name;
    const char *but = reservation(comparison);
    enum style style = comparison_style(comparison);
    bool is_mixed = comparison->answer == ANSWER_MIXED;
    if (comparison->outcome == OUTCOME_WORSE)
        print(printer, style, "%s is worse than %s%s.", new, old, is_mixed ? ", though some figures are better" : "");
    else if (but && is_mixed)
        print(printer, style, "%s is better than %s in some figures, but %s.", new, old, but);
    else if (but)
        print(printer, style, "%s has no more late %ss than %s beyond chance, but %s.", new,
              frame_noun(comparison->pairs.items[0].streams[RUN_OLD]), old, but);
    else if (comparison->answer == ANSWER_BETTER)
        print(printer, style, "%s is better than %s.", new, old);
    else
        print(printer, style, "%s is not measurably worse than %s, nor measurably better.", new, old);
}

static void print_loss(const struct printer *printer, const struct time_lost *time_lost, enum run run) {
    print(printer, PLAIN, "%s in %s",
          time_lost->lost_ns[run] ? duration_words(time_lost->lost_ns[run]).text : "nothing",
          duration_words(time_lost->duration_ns[run]).text);
}

void print_comparison_answer(const struct printer *printer, const struct comparison *comparison) {
    if (comparison->outcome == OUTCOME_NO_VERDICT)
        return;
    print_verdict(printer, comparison);
    const struct time_lost *time_lost = &comparison->pairs.items[0].time_lost;
    if (!time_lost->lost_ns[RUN_OLD] && !time_lost->lost_ns[RUN_NEW])
        return;
    print(printer, PLAIN, " Hitches lost ");
    print_loss(printer, time_lost, RUN_OLD);
    print(printer, PLAIN, " before, and ");
    print_loss(printer, time_lost, RUN_NEW);
    print(printer, PLAIN, " now.");
    double ratio = time_lost_ratio(time_lost);
    if (comparison->answer == ANSWER_UNCLEAR && (ratio < 0.5 || ratio > 2))
        print(printer, PLAIN, " Longer runs would tell whether that is chance.");
}
