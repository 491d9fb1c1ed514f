#include "ui/text/screen_gate.h"

static const struct {
    const char *reason, *key, *unit, *what;
} LIMITS[SCREEN_LIMITS] = {
    [LIMIT_REPEATED] = {"repeated", "max_repeated_pct", "%", "of the refreshes repeated a picture"},
    [LIMIT_DISCARDED] = {"discarded", "max_discarded_pct", "%", "of the pictures were discarded"},
    [LIMIT_HOLDUPS] = {"holdups", "max_holdups", "", "of the pictures were held up"},
};

/* The caller frees the result. */
static char *reason_words(struct screen_grade grade, const struct screen_limits *limits) {
    const char *unit = LIMITS[grade.limit].unit;
    if (grade.verdict == SCREEN_PASSED)
        return copy_string("what reached the screen is within its limits");
    if (grade.verdict == SCREEN_NO_VERDICT)
        return format_string("the display did not tell how many %s", LIMITS[grade.limit].what);
    return format_string("%.*g%s %s, over the limit of %g%s", *unit ? 4 : 15, grade.measured, unit,
                         LIMITS[grade.limit].what, limits->most[grade.limit], unit);
}

void print_screen_grade(const struct printer *printer, struct screen_grade grade, const struct screen_limits *limits) {
    static const enum style STYLES[] = {GOOD, BAD, WARNING};
    static const char *const VERDICTS[] = {"Passed", "Failed", "No verdict"};
    char *reason = reason_words(grade, limits);
    print(printer, STYLES[grade.verdict], "%s", VERDICTS[grade.verdict]);
    print(printer, PLAIN, ": %s.", reason);
    end_line(printer);
    free(reason);
}

json_t *gate_with_screen_json(json_t *gate, struct screen_grade grade, const struct screen_limits *limits) {
    static const char *const VERDICTS[] = {"pass", "fail", "none"};
    const char *earlier = json_string_value(json_object_get(gate, "verdict"));
    bool leads = !earlier || (grade.verdict == SCREEN_FAILED && strcmp(earlier, "fail") != 0) ||
                 (grade.verdict == SCREEN_NO_VERDICT && !strcmp(earlier, "pass"));
    const char *reason = grade.verdict == SCREEN_FAILED       ? LIMITS[grade.limit].reason
                         : grade.verdict == SCREEN_NO_VERDICT ? "screen_unknown"
                                                              : NULL;
    char *message = reason_words(grade, limits);
    gate = gate ? gate : json_object();
    if (leads)
        json_object_update_new(gate, json_pack("{s:s, s:s?, s:s}", "verdict", VERDICTS[grade.verdict], "reason", reason,
                                               "message", message));
    free(message);
    for (enum screen_limit limit = 0; limit < SCREEN_LIMITS; limit++)
        json_object_set_new(gate, LIMITS[limit].key,
                            limits->most[limit] < 0 ? json_null() : json_real(limits->most[limit]));
    return gate;
}
