/* judder report */
#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

#include "base/units.h"
#include "ui/cli/command.h"
#include "ui/cli/input.h"
#include "ui/cli/limits.h"
#include "ui/cli/output_names.h"
#include "ui/cli/page_file.h"
#include "ui/text/gate.h"
#include "ui/text/json.h"
#include "ui/text/markdown.h"
#include "ui/text/missing_names.h"
#include "ui/text/path.h"
#include "ui/text/screen_gate.h"
#include "ui/text/text.h"

enum { USUAL_CAUSES = 15 };

/* `stream` is null for any. */
static bool has_frame(const struct report *report, const struct stream_report *stream) {
    ARRAY_EACH (frame, report->frames)
        if (!stream || frame->stream == stream->id)
            return true;
    return false;
}

static void print_frames(const struct printer *printer, const struct report *report,
                         const struct stream_report *stream) {
    /* Each stream has a frame of that number, and the hitch among them is the one that was meant. */
    bool any_hitch = false;
    ARRAY_EACH (frame, report->frames)
        any_hitch |= frame->frame.class >= FRAME_LATE;
    size_t printed = 0;
    ARRAY_EACH (frame, report->frames) {
        if (stream ? frame->stream != stream->id : any_hitch && frame->frame.class < FRAME_LATE)
            continue;
        if (printed++)
            end_line(printer);
        print_frame(printer, report, frame);
    }
}

static void print_stalls(const struct printer *printer, const struct report *report) {
    if (!report->stalls.count)
        puts("There were no stalls.");
    ARRAY_EACH (stall, report->stalls) {
        if (stall != report->stalls.items)
            end_line(printer);
        print(printer, STRONG, "%s in, for %s%s:", duration_words(max_ns(stall->start_ns - report->start_ns, 0)).text,
              duration_words(stall->end_ns - stall->start_ns).text, stall->ended ? "" : ", to the end");
        end_line(printer);
        ARRAY_EACH (stream, report->streams)
            if ((*stream)->id == stall->stream)
                print_stall(printer, *stream, stall);
    }
}

/* Any of the limits' flags turns the gate on. */
static bool complete_limits(struct limits *limits) {
    bool has_share = limits->max_late_pct >= 0;
    if (!has_share)
        limits->max_late_pct = USUAL_MAX_LATE_PCT;
    return has_share || limits->max_freezes != ANY_NUMBER_OF_FREEZES || limits->allow_unsteady ||
           limits->max_gpu_ms > 0 || limits->video.max_past_due_pct >= 0 || limits->video.max_dropped_pct >= 0;
}

/* Unless the user names one, the gate is on the first stream: the picture with most frames, if there is a picture. */
static const struct stream_report *chosen_stream(const struct report *report, const char *name) {
    ARRAY_EACH (stream, report->streams)
        if (!name || stream_answers_to(*stream, name))
            return *stream;
    return NULL;
}

static struct trial trial_of_chosen(const struct report *report, const struct stream_report *stream) {
    static const struct totals NO_FRAMES;
    return stream ? trial_of_stream(report, stream) : (struct trial){.totals = &NO_FRAMES};
}

/* The file is read directly, since a lookup through NSS might ask a server. */
static void add_own_names(struct redaction *redaction) {
    static const char *const VARIABLES[] = {"USER", "LOGNAME", "SUDO_USER"};
    for (size_t index = 0; index < COUNT_OF(VARIABLES); index++)
        redaction_add_name(redaction, getenv(VARIABLES[index]));
    FILE *users = fopen("/etc/passwd", "re");
    for (struct passwd *user; users && (user = fgetpwent(users));)
        if (user->pw_uid == getuid())
            redaction_add_name(redaction, user->pw_name);
    if (users)
        fclose(users);
}

static void print_markdown(const struct report *report, const struct gates *gates) {
    struct redaction redaction = {.home = getenv("HOME")};
    add_own_names(&redaction);
    print_report_markdown(stdout, report, &redaction, gates);
    redaction_free(&redaction);
}

static struct screen_grade grade_screen_of(const struct stream_report *stream, const struct screen_limits *limits) {
    static const struct screen NO_SCREEN;
    return grade_screen(stream ? &stream->screen : &NO_SCREEN, limits);
}

static int status_with_screen(int status, struct screen_grade grade) {
    if (status == EXIT_GATE_FAILED || grade.verdict == SCREEN_PASSED)
        return status;
    return grade.verdict == SCREEN_FAILED ? EXIT_GATE_FAILED : EXIT_TROUBLE;
}

static void say_frame_is_missing(const char *path, const struct analysis_options *options,
                                 const struct stream_report *stream) {
    say("%s holds no frame %" PRIu64 "%s; it has %s%s", path, options->frame_number,
        options->from_ns || options->to_ns ? " in that range" : "",
        counted_words(stream ? stream->totals.frames : 0, "frame").text, own_numbers_words(stream).text);
}

static void print_whole(const struct printer *printer, const struct report *report, const char *path, bool shows_path,
                        size_t most_causes) {
    if (shows_path) {
        print(printer, FAINT, "%s", path);
        end_line(printer);
    }
    print_report(printer, report, &(struct text_options){strcmp(path, "-") != 0 ? path : NULL, most_causes});
}

static int run(int count, char **words) {
    struct analysis_options options = {0};
    struct limits limits = {.max_late_pct = -1, .max_freezes = ANY_NUMBER_OF_FREEZES, .video = NO_VIDEO_LIMITS};
    struct screen_limits screen_limits = {{-1, -1, -1}};
    bool json = false, markdown = false, all = false, stalls = false;
    const char *stream_name = NULL;
    struct page_file page = {0};
    const struct flag flags[] = {
        {"frame", 0, VALUE_COUNT, &options.frame_number, "N", "show one frame's path step by step", 1, 1e18},
        {"stalls", 0, VALUE_NONE, &stalls, .help = "show what every thread was doing in each stall"},
        {"all", 0, VALUE_NONE, &all, .help = "list every cause, not just the worst"},
        {"stream", 0, VALUE_TEXT, &stream_name, "NAME",
         .help = "apply the limits or --frame to the stream of this name or kind, such as sound"},
        INPUT_FLAGS(options),
        LIMIT_FLAGS(limits),
        SCREEN_LIMIT_FLAGS(screen_limits),
        {"max-gpu-ms", 0, VALUE_NUMBER, &limits.max_gpu_ms, "MS",
         "fail if the 99th percentile of the GPU's time is over this", 0.001, 1e6},
        {"json", 0, VALUE_NONE, &json, .help = "print JSON"},
        {"markdown", 0, VALUE_NONE, &markdown, .help = "print a short text for a bug report, with no user names"},
        HTML_FLAG(page),
        {0},
    };
    char **files = read_flags(&REPORT_COMMAND, flags, count, words, false);
    check_input_flags(&REPORT_COMMAND, &options);
    if (markdown && (json || stalls || all || options.frame_number))
        refuse_usage(&REPORT_COMMAND, "--markdown does not go with --json, --stalls, --all or --frame");
    if (files[0] && files[1])
        refuse_usage(&REPORT_COMMAND, "report reads one file, and was given %s and %s", files[0], files[1]);
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    struct analysis *analysis =
        page_file_open(&page, (const char *[]){path, NULL}) ? analyse_for_page(&page, 0, path, options) : NULL;
    if (!analysis) {
        page_file_free(&page);
        return EXIT_TROUBLE;
    }

    const struct report *report = analysis_so_far(analysis);
    struct printer printer = printer_for(stdout);
    struct missing_names missing;
    struct printer watched = watch_names(&missing, &printer);
    bool is_gate = complete_limits(&limits) || (stream_name && !options.frame_number);
    const struct stream_report *stream = chosen_stream(report, stream_name);
    struct trial trial = trial_of_chosen(report, stream);
    enum grade grade = grade_trial(&trial, &limits);
    bool is_screen_gate = screen_limits_are_set(&screen_limits);
    struct screen_grade screen_grade = grade_screen_of(stream, &screen_limits);
    int status = status_with_screen(is_gate ? (int)status_of_grade(grade) : EXIT_DONE, screen_grade);
    if (stream_name && !stream) {
        say("%s has no stream \"%s\"", path, stream_name);
        status = EXIT_TROUBLE;
    } else if (options.frame_number && !has_frame(report, stream_name ? stream : NULL)) {
        say_frame_is_missing(path, &options, stream);
        status = EXIT_TROUBLE;
    } else if (!page_file_write(&page, NULL)) {
        status = EXIT_TROUBLE;
    } else if (page.took_output) {
        /* The page is all. */
    } else if (json) {
        json_t *gate = is_gate ? grade_json(grade, &trial, &limits) : NULL;
        print_report_json(stdout, report,
                          is_screen_gate ? gate_with_screen_json(gate, screen_grade, &screen_limits) : gate);
    } else if (markdown) {
        print_markdown(report, &(struct gates){&trial, is_gate ? &limits : NULL, screen_grade,
                                               is_screen_gate ? &screen_limits : NULL});
    } else if (options.frame_number) {
        print_frames(&watched, report, stream_name ? stream : NULL);
    } else if (stalls) {
        print_stalls(&watched, report);
    } else {
        print_whole(&printer, report, path, !files[0], all ? 2 * MAX_GROUPS : USUAL_CAUSES);
    }
    print_names_advice(&missing);
    if (is_gate && (stream || !stream_name) && !json && !markdown && !page.took_output) {
        end_line(&printer);
        print_grade(&printer, grade, &trial, &limits);
    }
    if (is_screen_gate && !json && !markdown && !page.took_output) {
        end_line(&printer);
        print_screen_grade(&printer, screen_grade, &screen_limits);
    }
    page_file_free(&page);
    analysis_free(analysis);
    return finish_output(status);
}

const struct command REPORT_COMMAND = {"report", "Count the late frames in a recording, and say why they were late",
                                       "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                       "judder report --frame 412", run};
