#include "ui/text/gate.h"

#include "base/memory.h"

/* Adds digits where a share just over its limit would otherwise read as equal to the limit. */
static struct words share_beside_limit(uint64_t part, uint64_t whole, double limit_pct) {
    struct words words = share_words(part, whole);
    double percent = 100 * (double)part / (double)whole;
    if ((strtod(words.text, NULL) > limit_pct) != (percent > limit_pct))
        snprintf(words.text, sizeof words.text, "%.6g%%", percent);
    return words;
}

/* The caller frees the result. */
static char *reason_words(enum grade grade, const struct trial *trial, const struct limits *limits) {
    const struct totals *totals = trial->totals;
    struct words timed = counted_words(totals->timed_frames, "frame");
    uint64_t count = grade == GRADE_TOO_EARLY ? totals->early_frames : totals->late_frames;
    switch (grade) {
    case GRADE_FROZE:
        return format_string("%s%s, over the limit of %s", counted_words(trial_freezes(trial), "freeze").text,
                             totals->gaps || trial->hang_ns ? " (counting gaps and hangs)" : "",
                             count_words(limits->max_freezes).text);
    case GRADE_NOTHING_TIMED:
        if (totals->moving_frames || totals->freezes || totals->gaps)
            return copy_string("frames moved, but none could be timed");
        return copy_string(totals->static_frames ? "no frame was timed, because none moved" : "there were no frames");
    case GRADE_RATE_CHANGED:
        return format_string("the rate changed %s, and a slowdown can pass for that; give the rate with --refresh, "
                             "or pass --allow-unsteady",
                             trial->rate_changes == 1 ? "once" : counted_words(trial->rate_changes, "time").text);
    case GRADE_NEVER_STEADY:
        return copy_string("the frames never kept a steady rate; give the rate with --refresh, or pass "
                           "--allow-unsteady");
    case GRADE_UNPACED:
        return format_string("frames came %.2f times as fast as the display shows them", trial_excess_pace(trial));
    default:
        return format_string("%s of %s (%s) came %s, %s the limit of %g%%", count_words(count).text, timed.text,
                             share_beside_limit(count, totals->timed_frames, limits->max_late_pct).text,
                             grade == GRADE_TOO_EARLY ? "early" : "late", grade == GRADE_PASSED ? "within" : "over",
                             limits->max_late_pct);
    }
}

void print_grade(const struct printer *printer, enum grade grade, const struct trial *trial,
                 const struct limits *limits) {
    const struct totals *totals = trial->totals;
    char *reason = reason_words(grade, trial, limits);
    if (grade_is_verdict(grade))
        print(printer, grade == GRADE_PASSED ? GOOD : BAD, grade == GRADE_PASSED ? "Passed" : "Failed");
    else
        print(printer, WARNING, "No verdict");
    print(printer, PLAIN, ": %s.", reason);
    end_line(printer);
    free(reason);
    if (grade == GRADE_PASSED && trial_freezes(trial) && limits->max_freezes == ANY_NUMBER_OF_FREEZES) {
        print(printer, WARNING, "That leaves out %s, which only --max-freezes can fail on.",
              counted_words(trial_freezes(trial), "freeze").text);
        end_line(printer);
    }
    ARRAY_EACH (op, totals->ops) {
        if (!op_stands_out(totals, op))
            continue;
        print(printer, PLAIN, "Frames with the op ");
        print(printer, STRONG, "%s", op->name);
        print(printer, PLAIN, " were late %s of the time, and the others %s.",
              share_words(op->late_frames, op->frames).text,
              share_words(totals->late_frames - op->late_frames, totals->timed_frames - op->frames).text);
        end_line(printer);
    }
}

json_t *grade_json(enum grade grade, const struct trial *trial, const struct limits *limits) {
    static const char *const REASONS[] = {[GRADE_TOO_LATE] = "late",
                                          [GRADE_TOO_EARLY] = "early",
                                          [GRADE_UNPACED] = "unpaced",
                                          [GRADE_FROZE] = "freezes",
                                          [GRADE_NOTHING_TIMED] = "nothing_timed",
                                          [GRADE_RATE_CHANGED] = "rate_changed",
                                          [GRADE_NEVER_STEADY] = "never_steady"};
    const char *verdict = grade == GRADE_PASSED ? "pass" : grade_is_verdict(grade) ? "fail" : "none";
    char *message = reason_words(grade, trial, limits);
    json_t *object =
        json_pack("{s:s, s:s?, s:s, s:f, s:o}", "verdict", verdict, "reason", REASONS[grade], "message", message,
                  "max_late_pct", limits->max_late_pct, "max_freezes",
                  limits->max_freezes == ANY_NUMBER_OF_FREEZES ? json_null() : json_count(limits->max_freezes));
    free(message);
    return object;
}
