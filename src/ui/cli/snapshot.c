#include "ui/cli/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ui/cli/stats_file.h"

enum { MAX_FILE_BYTES = 4 << 20 };

/* ---- Reading ---- */

static json_t *parse(const char *text, size_t size, const char *path, struct error *error) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    size_t skipped = size >= 3 && !memcmp(text, BYTE_ORDER_MARK, 3) ? 3 : 0;
    json_error_t problem;
    json_t *root = json_loadb(text + skipped, size - skipped, JSON_REJECT_DUPLICATES, &problem);
    if (!root && !size)
        fail(error, "%s is empty", path);
    else if (!root && memchr(text, 0, size))
        fail(error, "%s is not a stats file: it is binary or UTF-16, not UTF-8 text", path);
    else if (!root)
        fail(error, "%s is not a stats file: on line %d, %s", path, problem.line, problem.text);
    return root;
}

static json_t *load(const char *path, struct error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not hold up the open */
    if (fd < 0) {
        fail(error, "cannot read %s: %s%s", path, strerror(errno),
             errno == ENOENT ? "; judder run writes it when given --stats-in-ram or --stats-file" : "");
        return NULL;
    }
    json_t *root = NULL;
    struct stat file;
    if (fstat(fd, &file) || !S_ISREG(file.st_mode) || file.st_size > MAX_FILE_BYTES) {
        fail(error, "%s is not a stats file: it is not a small, regular file", path);
    } else {
        ARRAY(char) text = {0};
        ARRAY_RESERVE(text, (size_t)file.st_size + 1);
        ssize_t size = read(fd, text.items, (size_t)file.st_size);
        if (size < 0)
            fail(error, "cannot read %s: %s", path, strerror(errno));
        else
            root = parse(text.items, (size_t)size, path, error);
        ARRAY_FREE(text);
    }
    close(fd);
    return root;
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bool is_amount(json_t *value) {
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        if (!is_amount(member))
            return false;
    }
    return json_is_object(value) || (json_is_number(value) && json_number_value(value) >= 0);
}

static bool check(json_t *root, const char *path, struct error *error) {
    static const char *const HEADING[] = {"version", "pid", "started", "updated"};
    static const char *const COUNTS[] = {"timed_frames", "late_frames"};
    for (size_t index = 0; index < COUNT_OF(HEADING); index++)
        if (!json_is_number(json_object_get(root, HEADING[index])))
            return fail(error, "%s is not a stats file: it has no number under \"%s\"", path, HEADING[index]);
    if (number_at(root, "version") != STATS_VERSION)
        return fail(error, "%s is a stats file of version %g, and this judder reads version %d", path,
                    number_at(root, "version"), STATS_VERSION);
    json_t *totals = json_object_get(root, "totals");
    for (size_t index = 0; index < COUNT_OF(COUNTS); index++)
        if (!json_is_number(json_object_get(totals, COUNTS[index])))
            return fail(error, "%s is not a stats file: its totals have no number under \"%s\"", path, COUNTS[index]);
    const char *key;
    json_t *member;
    json_object_foreach(totals, key, member) {
        if (!is_amount(member))
            return fail(error, "%s is not a stats file: \"%s\" in its totals is not a count", path, key);
    }
    return true;
}

bool snapshot_read(struct snapshot *snapshot, const char *path, struct error *error) {
    json_t *root = load(path, error);
    if (!root || !check(root, path, error)) {
        json_decref(root);
        return false;
    }
    snapshot_free(snapshot);
    double every_seconds = number_at(root, "every_seconds");
    *snapshot = (struct snapshot){root,
                                  number_at(root, "pid"),
                                  number_at(root, "started"),
                                  number_at(root, "updated"),
                                  every_seconds > 0 ? every_seconds : to_seconds(USUAL_STATS_EVERY_NS),
                                  json_is_true(json_object_get(root, "ended"))};
    return true;
}

struct snapshot snapshot_copy(const struct snapshot *snapshot) {
    json_incref(snapshot->root);
    return *snapshot;
}

void snapshot_free(struct snapshot *snapshot) {
    json_decref(snapshot->root);
    *snapshot = (struct snapshot){0};
}

/* ---- Subtracting ---- */

/* Member by member, where one that is missing from `earlier` is 0. */
static json_t *subtract(json_t *later, const json_t *earlier, bool *fell) {
    if (json_is_number(later)) {
        double change = json_number_value(later) - json_number_value(earlier);
        *fell |= change < 0;
        change = fmin(fmax(change, 0), (double)TIME_MAX);
        return json_is_integer(later) ? json_integer((json_int_t)change) : json_real(change);
    }
    if (json_is_array(later)) {
        json_t *changes = json_array();
        for (size_t index = 0; index < json_array_size(later); index++)
            json_array_append_new(changes,
                                  subtract(json_array_get(later, index), json_array_get(earlier, index), fell));
        return changes;
    }
    if (!json_is_object(later))
        return json_null();
    json_t *changes = json_object();
    const char *key;
    json_t *member;
    json_object_foreach(later, key, member) {
        json_object_set_new(changes, key, subtract(member, json_object_get(earlier, key), fell));
    }
    return changes;
}

static uint64_t count_at(const json_t *object, const char *key) {
    return (uint64_t)number_at(object, key);
}

static int64_t from_seconds(double seconds) {
    return (int64_t)fmin(fmax(seconds * 1e9, 0), (double)TIME_MAX);
}

/* An op may be in any of the four lists and not in the others. */
static void take_ops(struct totals *totals, const json_t *changes) {
    static const char *const LISTS[] = {"op_frames", "late_op_frames", "op_freezes", "op_bytes"};
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        const char *name;
        json_t *member;
        json_object_foreach(json_object_get(changes, LISTS[list]), name, member) {
            uint64_t counts[COUNT_OF(LISTS)];
            bool is_taken = false;
            for (size_t index = 0; index < COUNT_OF(LISTS); index++) {
                counts[index] = count_at(json_object_get(changes, LISTS[index]), name);
                is_taken |= index < list && counts[index];
            }
            if (counts[list] && !is_taken)
                ARRAY_PUSH(totals->ops, (struct op_totals){name, counts[0], counts[1], counts[2], counts[3]});
        }
    }
}

static void take_totals(struct totals *totals, const json_t *changes) {
    *totals = (struct totals){.moving_frames = count_at(changes, "scroll_frames"),
                              .static_frames = count_at(changes, "static_frames"),
                              .timed_frames = count_at(changes, "timed_frames"),
                              .late_frames = count_at(changes, "late_frames"),
                              .missed_refreshes = count_at(changes, "missed_refreshes"),
                              .early_frames = count_at(changes, "early_frames"),
                              .freezes = count_at(changes, "freezes"),
                              .freeze_ns = from_seconds(number_at(changes, "freeze_seconds")),
                              .handover_freezes = count_at(changes, "handover_freezes"),
                              .gaps = count_at(changes, "gaps"),
                              .steady_frames = count_at(changes, "steady_frames"),
                              .steady_ns = from_seconds(number_at(changes, "steady_seconds")),
                              .steady_due_ns = from_seconds(number_at(changes, "steady_due_seconds")),
                              .dropped_frames = count_at(changes, "dropped_frames"),
                              .due_frames = count_at(changes, "due_frames"),
                              .past_due_frames = count_at(changes, "past_due_frames"),
                              .lateness_ns = from_seconds(number_at(changes, "lateness_seconds"))};
    for (size_t index = 0; index < COUNT_OF(totals->late_by); index++) {
        totals->late_by[index] = count_at(json_object_get(changes, "late_by"), LATE_BY_KEYS[index]);
        totals->freeze_by[index] = count_at(json_object_get(changes, "freeze_by"), FREEZE_BY_KEYS[index]);
    }
    take_ops(totals, changes);
}

/* For a file that does not count changes of rate or steady frames, the rates at the two ends must do. */
static void infer_steadiness(struct difference *difference, double earlier_hz, double later_hz) {
    static const double SAME_RATE = 0.05;
    if (!json_object_get(difference->totals_json, "steady_frames"))
        difference->totals.steady_frames = later_hz > 0 ? difference->totals.timed_frames : 0;
    if (!json_object_get(difference->totals_json, "rate_changes"))
        difference->trial.rate_changes = earlier_hz > 0 && fabs(later_hz - earlier_hz) > SAME_RATE * earlier_hz;
}

static json_t *subtract_member(const struct snapshot *earlier, const struct snapshot *later, const char *key,
                               bool *fell) {
    return subtract(json_object_get(later->root, key), json_object_get(earlier->root, key), fell);
}

/* With no picture, it is the cycles that are graded. */
static void take_cycles(struct difference *difference, const struct snapshot *earlier, const struct snapshot *later) {
    bool fell = false;
    json_t *changes = subtract_member(earlier, later, "cycle_totals", &fell);
    const json_t *picture = json_object_get(later->root, "totals");
    uint64_t cycles = count_at(changes, "timed_frames");
    difference->overruns = fell ? 0 : count_at(changes, "overruns");
    if (number_at(json_object_get(later->root, "cycle_totals"), "timed_frames") > 0 && !fell &&
        !count_at(picture, "timed_frames") && !count_at(picture, "scroll_frames") &&
        !count_at(picture, "static_frames")) {
        difference->totals.moving_frames = difference->totals.timed_frames = difference->totals.steady_frames = cycles;
        difference->totals.late_frames = count_at(changes, "late_frames");
        difference->trial =
            (struct trial){&difference->totals, .hang_ns = difference->trial.hang_ns, .has_cycles = true};
        json_object_update(difference->totals_json, changes);
    }
    json_decref(changes);
}

bool difference_between(struct difference *difference, const struct snapshot *earlier, const struct snapshot *later) {
    bool fell = false;
    difference->totals_json = subtract_member(earlier, later, "totals", &fell);
    difference->histograms = subtract_member(earlier, later, "histograms", &fell);
    difference->pauses = subtract_member(earlier, later, "gc", &fell);
    json_object_del(difference->totals_json, "worst_interval_ms");
    json_object_del(difference->pauses, "max_ms");
    json_object_set(difference->pauses, "threshold_ms",
                    json_object_get(json_object_get(later->root, "gc"), "threshold_ms"));

    take_totals(&difference->totals, difference->totals_json);
    difference->totals.duration_ns = from_seconds(later->updated - earlier->updated);
    difference->trial = (struct trial){&difference->totals, count_at(difference->totals_json, "rate_changes"),
                                       number_at(later->root, "measured_refresh_hz"),
                                       .hang_ns = from_seconds(number_at(later->root, "hang_seconds"))};
    for (const char *const *key = CEILING_FACTS; *key && difference->trial.ceiling_hz < 1; key++) {
        json_t *fact = json_object_get(json_object_get(later->root, "info"), *key);
        double hz = json_is_string(fact) ? strtod(json_string_value(fact), NULL) : json_number_value(fact);
        difference->trial.ceiling_hz = hz >= 1 ? hz : 0;
    }
    infer_steadiness(difference, number_at(earlier->root, "measured_refresh_hz"), difference->trial.frame_hz);
    take_cycles(difference, earlier, later);
    return !fell;
}

void difference_free(struct difference *difference) {
    json_decref(difference->totals_json);
    json_decref(difference->histograms);
    json_decref(difference->pauses);
    totals_free(&difference->totals);
    *difference = (struct difference){0};
}
