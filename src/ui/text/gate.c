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

static char *video_words(uint64_t part, uint64_t whole, const char *fate, double limit_pct) {
    return format_string("%s of %s (%s) %s, over the limit of %g%%", count_words(part).text,
                         counted_words(whole, "frame").text, share_beside_limit(part, whole, limit_pct).text, fate,
                         limit_pct);
}

static void print_ungated(const struct printer *printer, uint64_t frames, const char *fate, const char *flag) {
    if (frames) {
        print(printer, WARNING, "That leaves out %s %s, which only %s can fail on.",
              counted_words(frames, "frame").text, fate, flag);
        end_line(printer);
    }
}

static json_t *limit_json(double percent) {
    return percent >= 0 ? json_real(percent) : json_null();
}

/* The caller frees the result. */
static char *reason_words(enum grade grade, const struct trial *trial, const struct limits *limits) {
    const struct totals *totals = trial->totals;
    struct words timed = counted_words(totals->timed_frames, trial->has_cycles ? "cycle" : "frame");
    uint64_t count = grade == GRADE_TOO_EARLY ? totals->early_frames : totals->late_frames;
    switch (grade) {
    case GRADE_FROZE:
        return format_string("%s%s, over the limit of %s", counted_words(trial_freezes(trial), "freeze").text,
                             totals->gaps || trial->hang_ns ? " (counting gaps and hangs)" : "",
                             count_words(limits->max_freezes).text);
    case GRADE_PAST_DUE:
        return video_words(totals->past_due_frames, totals->due_frames, "came past due",
                           limits->video.max_past_due_pct);
    case GRADE_DROPPED:
        return video_words(totals->dropped_frames, totals_video_frames(totals), "were dropped",
                           limits->video.max_dropped_pct);
    case GRADE_NO_DUE_TIMES:
        return copy_string("no frame had a due time, which --max-past-due-pct needs");
    case GRADE_NOTHING_TIMED:
        if (trial->has_cycles)
            return copy_string("no cycle with a deadline ended");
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
    case GRADE_GPU_TOO_SLOW:
        return format_string("the 99th percentile of the GPU's time is %.3f ms, over the limit of %g ms",
                             trial_gpu_ms(trial), limits->max_gpu_ms);
    case GRADE_NO_GPU_TIMES:
        return copy_string("no frame has a GPU time; record with judder run --gpu");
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
    if (grade == GRADE_PASSED && limits->video.max_past_due_pct < 0)
        print_ungated(printer, totals->past_due_frames, "past due", "--max-past-due-pct");
    if (grade == GRADE_PASSED && limits->video.max_dropped_pct < 0)
        print_ungated(printer, totals->dropped_frames, "dropped", "--max-dropped-pct");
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
                                          [GRADE_PAST_DUE] = "past_due",
                                          [GRADE_DROPPED] = "dropped",
                                          [GRADE_NO_DUE_TIMES] = "no_due_times",
                                          [GRADE_NOTHING_TIMED] = "nothing_timed",
                                          [GRADE_RATE_CHANGED] = "rate_changed",
                                          [GRADE_NEVER_STEADY] = "never_steady",
                                          [GRADE_GPU_TOO_SLOW] = "gpu",
                                          [GRADE_NO_GPU_TIMES] = "no_gpu_times"};
    const char *verdict = grade == GRADE_PASSED ? "pass" : grade_is_verdict(grade) ? "fail" : "none";
    char *message = reason_words(grade, trial, limits);
    json_t *object =
        json_pack("{s:s, s:s?, s:s, s:f, s:o}", "verdict", verdict, "reason", REASONS[grade], "message", message,
                  "max_late_pct", limits->max_late_pct, "max_freezes",
                  limits->max_freezes == ANY_NUMBER_OF_FREEZES ? json_null() : json_count(limits->max_freezes));
    json_object_set_new(object, "max_past_due_pct", limit_json(limits->video.max_past_due_pct));
    json_object_set_new(object, "max_dropped_pct", limit_json(limits->video.max_dropped_pct));
    if (limits->max_gpu_ms > 0)
        json_object_set_new(object, "max_gpu_ms", json_real(limits->max_gpu_ms));
    free(message);
    return object;
}
