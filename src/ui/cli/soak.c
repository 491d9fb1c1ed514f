/* judder soak */
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "base/utf8.h"
#include "recorder/launch/clock.h"
#include "ui/cli/limits.h"
#include "ui/cli/snapshot.h"
#include "ui/cli/stats_file.h"
#include "ui/cli/unix_time.h"
#include "ui/text/figures_json.h"
#include "ui/text/gate.h"
#include "ui/text/text_figures.h"

static const int64_t POLL_NS = 200 * MILLISECOND;
/* For output that is no terminal. On a terminal, one progress line is redrawn. */
static const int64_t PROGRESS_LINE_EVERY_NS = 30 * SECOND;

struct soak {
    const char *path;
    int64_t duration_ns;
    struct limits limits;
    bool json, quiet;

    struct snapshot first, last;
    struct difference difference;
    int64_t progress_ns; /* how far in the last line of progress was printed */
    bool has_open_line;
    struct error error; /* why there is nothing to grade */
};

/* The file is stale after three missed writes, but not within 5 s, since a busy machine delays writes. */
static bool is_stale(struct soak *soak, double age_seconds) {
    if (age_seconds <= fmax(3 * soak->last.every_seconds, 5))
        return false;
    fail(&soak->error, "%s is stale: nothing has written it for %s", soak->path,
         duration_words((int64_t)(fmin(age_seconds, 1e9) * 1e9)).text);
    return true;
}

static void show_progress(struct soak *soak, int64_t elapsed_ns) {
    bool redraw = isatty(STDERR_FILENO);
    if (soak->quiet || elapsed_ns - soak->progress_ns < (redraw ? SECOND : PROGRESS_LINE_EVERY_NS))
        return;
    const struct totals *totals = &soak->difference.totals;
    soak->progress_ns = elapsed_ns;
    soak->has_open_line = redraw;
    bool has_cycles = soak->difference.trial.has_cycles;
    struct words last =
        has_cycles ? counted_words(soak->difference.overruns, "overrun") : counted_words(totals->freezes, "freeze");
    fprintf(stderr, "%s%s of %s: %s, %s late, %s%s", redraw ? "\r\x1b[K" : "", duration_words(elapsed_ns).text,
            duration_words(soak->duration_ns).text,
            counted_words(totals->timed_frames, has_cycles ? "cycle" : "frame").text,
            count_words(totals->late_frames).text, last.text, redraw ? "" : "\n");
    fflush(stderr);
}

/* These three return null, or the key of the reason why there can be no verdict. */
static const char *read_first(struct soak *soak) {
    if (!snapshot_read(&soak->first, soak->path, &soak->error))
        return "unreadable";
    soak->last = snapshot_copy(&soak->first);
    if (soak->first.ended) {
        fail(&soak->error, "%s is stale: its program has ended", soak->path);
        return "stale";
    }
    return is_stale(soak, unix_seconds() - soak->first.updated) ? "stale" : NULL;
}

static const char *read_again(struct soak *soak) {
    difference_free(&soak->difference);
    if (!snapshot_read(&soak->last, soak->path, &soak->error))
        return "unreadable";
    if (soak->last.pid != soak->first.pid || soak->last.started != soak->first.started ||
        !difference_between(&soak->difference, &soak->first, &soak->last)) {
        fail(&soak->error, "%s started over during the soak: its program was restarted, or another writes it too",
             soak->path);
        return "restart";
    }
    if (soak->last.ended) {
        fail(&soak->error, "the program of %s ended during the soak", soak->path);
        return "ended";
    }
    return NULL;
}

static const char *watch(struct soak *soak) {
    int64_t start_ns = monotonic_ns();
    int64_t changed_ns = start_ns; /* by a clock that is not set back or forth, as a Pi's is soon after it boots */
    for (;;) {
        int64_t left_ns = start_ns + soak->duration_ns - monotonic_ns();
        nanosleep(&(struct timespec){0, (long)(left_ns > 0 ? min_ns(left_ns, POLL_NS) : POLL_NS)}, NULL);
        double updated = soak->last.updated;
        const char *trouble = read_again(soak);
        if (trouble)
            return trouble;
        int64_t now_ns = monotonic_ns();
        if (soak->last.updated != updated)
            changed_ns = now_ns;
        if (is_stale(soak, to_seconds(now_ns - changed_ns)))
            return "stale";
        /* A soak that is shorter than the writer's interval goes on until there is something to subtract. */
        if (now_ns - start_ns >= soak->duration_ns && changed_ns != start_ns)
            return NULL;
        show_progress(soak, now_ns - start_ns);
    }
}

static void print_cycles(const struct printer *printer, const struct difference *difference) {
    print(printer, PLAIN, "%s, with %s and %s", duration_words(difference->totals.duration_ns).text,
          counted_words(difference->totals.timed_frames, "cycle").text,
          counted_words(difference->overruns, "overrun").text);
    end_line(printer);
}

static void print_text(const struct soak *soak, enum grade grade) {
    const struct trial *trial = &soak->difference.trial;
    const struct totals *totals = trial->totals;
    struct printer printer = printer_for(stdout);
    print_grade(&printer, grade, trial, &soak->limits);
    print_pace_warning(&printer, trial);
    if (trial->hang_ns) {
        print(&printer, WARNING, "At the end, the program had %s for %s.",
              trial->has_cycles ? "been in one cycle" : "presented nothing", duration_words(trial->hang_ns).text);
        end_line(&printer);
    }
    if (!trial->has_cycles && soak->difference.overruns) {
        print(&printer, WARNING, "That leaves out %s of sound or other cycles, which judder report --stream can grade.",
              counted_words(soak->difference.overruns, "overrun").text);
        end_line(&printer);
    }
    end_line(&printer);
    print_label(&printer, "Soaked");
    if (trial->has_cycles) {
        print_cycles(&printer, &soak->difference);
        return;
    }
    print(&printer, PLAIN, "%s, with %s", duration_words(totals->duration_ns).text,
          counted_words(totals->moving_frames, "moving frame").text);
    if (trial->frame_hz > 0)
        print(&printer, PLAIN, " at %.1f Hz", trial->frame_hz);
    if (totals->early_frames)
        print(&printer, WARNING, ", %s early", count_words(totals->early_frames).text);
    if (totals->gaps)
        print(&printer, BAD, ", %s", counted_words(totals->gaps, "gap").text);
    if (totals->handover_freezes)
        print(&printer, PLAIN, ", %s", counted_words(totals->handover_freezes, "handover").text);
    end_line(&printer);
    print_counts(&printer, totals);
    print_ops(&printer, totals);
}

static json_t *result_json(const struct soak *soak, enum grade grade) {
    const struct difference *difference = &soak->difference;
    json_t *result = grade_json(grade, &difference->trial, &soak->limits);
    json_object_update_new(result, shares_json(&difference->trial));
    json_object_update_new(
        result, json_pack("{s:i, s:f, s:o, s:f, s:O?, s:O, s:O, s:O}", "schema", 1, "seconds",
                          to_seconds(difference->totals.duration_ns), "measured_refresh_hz",
                          json_rate(difference->trial.frame_hz), "hang_seconds", to_seconds(difference->trial.hang_ns),
                          "info", json_object_get(soak->last.root, "info"), "totals", difference->totals_json, "gc",
                          difference->pauses, "histograms", difference->histograms));
    return result;
}

static int conclude(struct soak *soak, const char *trouble) {
    if (soak->has_open_line) {
        fputs("\r\x1b[K", stderr);
        fflush(stderr);
    }
    if (trouble) {
        say("%s", soak->error.text);
        utf8_repair(soak->error.text);
        if (soak->json)
            print_json(stdout, json_pack("{s:i, s:s, s:s, s:s}", "schema", 1, "verdict", "none", "reason", trouble,
                                         "message", soak->error.text));
        return EXIT_TROUBLE;
    }
    enum grade grade = grade_trial(&soak->difference.trial, &soak->limits);
    if (soak->json)
        print_json(stdout, result_json(soak, grade));
    else
        print_text(soak, grade);
    return (int)status_of_grade(grade);
}

static int run(int count, char **words) {
    struct soak soak = {.duration_ns = 600 * SECOND,
                        .limits = {USUAL_MAX_LATE_PCT, ANY_NUMBER_OF_FREEZES, false, .video = NO_VIDEO_LIMITS}};
    const struct flag flags[] = {
        {"duration", 0, VALUE_DURATION, &soak.duration_ns, "TIME", "watch for this long (600s)", 1e6, 1e17},
        LIMIT_FLAGS(soak.limits),
        {"json", 0, VALUE_NONE, &soak.json, .help = "print JSON"},
        {"quiet", 'q', VALUE_NONE, &soak.quiet, .help = "show no progress"},
        {0},
    };
    char **files = read_flags(&SOAK_COMMAND, flags, count, words, false);
    if (files[0] && files[1])
        refuse_usage(&SOAK_COMMAND, "soak reads one file, and was given %s and %s", files[0], files[1]);
    soak.path = files[0] ? files[0] : USUAL_STATS_PATH;

    const char *trouble = read_first(&soak);
    if (!trouble && !soak.quiet)
        say("soaking %s for %s", soak.path, duration_words(soak.duration_ns).text);
    int status = conclude(&soak, trouble ? trouble : watch(&soak));
    difference_free(&soak.difference);
    snapshot_free(&soak.first);
    snapshot_free(&soak.last);
    return finish_output(status);
}

const struct command SOAK_COMMAND = {"soak", "Watch a running program's stats file for a while, and pass or fail it",
                                     "[OPTION...] [FILE]\nWith no FILE, reads " USUAL_STATS_PATH
                                     ". Exits 0 for a pass, 1 for a failure and 2 with no verdict.",
                                     "judder soak --duration 10m --max-late-pct 0.1", run};
