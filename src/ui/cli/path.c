/* judder path */
#include "ui/text/path.h"

#include <stdlib.h>
#include <string.h>

#include "ui/cli/command.h"
#include "ui/cli/input.h"
#include "ui/cli/output_names.h"
#include "ui/text/sentence.h"

enum { USUAL_ROWS = 20 };

struct request {
    struct analysis_options options;
    const char *frames; /* as given, or "all" */
    const char *stream; /* a name, or else a rank */
    uint64_t top;
    bool json;
};

/* From 1; 0 if there is no such stream. */
static size_t rank_of(const struct report *report, const char *stream) {
    if (!stream)
        return report->streams.count > 0;
    for (size_t index = 0; index < report->streams.count; index++)
        if (stream_answers_to(report->streams.items[index], stream))
            return index + 1;
    unsigned long rank = stream[strspn(stream, "0123456789")] ? 0 : strtoul(stream, NULL, 10);
    return rank <= report->streams.count ? rank : 0;
}

static void print_caveats(const struct printer *printer, const struct report *report, const struct path_sum *sum,
                          const struct request *request) {
    if (sum->frames_without_detail) {
        end_line(printer);
        print(printer, WARNING, "Left out for lack of detail: %s.",
              counted_words(sum->frames_without_detail, chosen_noun(request->options.path.choice)).text);
        print(printer, PLAIN, " judder run --keep %s keeps it.", request->frames);
        end_line(printer);
    }
    if (report->streams.count > 1) {
        end_line(printer);
        print(printer, PLAIN, "This is stream %zu of %zu; --stream picks another.", rank_of(report, request->stream),
              report->streams.count);
        end_line(printer);
    }
    print_losses(printer, report->losses);
}

/* Says why and returns null if there is no path to show. */
static const struct stream_report *find_stream(const char *path, const struct report *report,
                                               const struct request *request) {
    const struct analysis_options *options = &request->options;
    size_t rank = rank_of(report, request->stream);
    const struct stream_report *stream = rank ? report->streams.items[rank - 1] : NULL;
    const char *noun = chosen_noun(options->path.choice);
    bool has_range = !range_is_all(options->path.range) || options->from_ns || options->to_ns;
    if (report->is_log)
        say("%s is a frame log, which has no threads; record the program with judder run --keep all", path);
    else if (!stream && report->streams.count)
        say("%s has only %s, and none is \"%s\"", path, counted_words(report->streams.count, "stream").text,
            request->stream);
    else if (stream && stream->path.frames)
        return stream;
    else if (stream && stream->path.frames_without_detail)
        say("%s holds no detail of the %s asked for; record again with judder run --keep %s", path,
            counted_words(stream->path.frames_without_detail, noun).text, request->frames);
    else if (stream && stream->own_numbers.last && !range_is_all(options->path.range))
        say("%s holds no %ss in that range; it has %s%s", path, noun,
            counted_words(stream->totals.frames, "frame").text, own_numbers_words(stream).text);
    else
        say("%s holds no %ss%s", path, noun, has_range ? " in that range" : "");
    return NULL;
}

static int show_path(const char *path, const struct request *request) {
    struct analysis *analysis = analyse_file(path, request->options);
    if (!analysis)
        return EXIT_TROUBLE;
    const struct report *report = analysis_finish(analysis);
    const struct stream_report *stream = find_stream(path, report, request);
    if (stream && request->json) {
        print_path_json(stdout, report, stream);
    } else if (stream) {
        struct printer printer = printer_for(stdout);
        print_path(&printer, stream, request->options.path.choice, request->top);
        print_caveats(&printer, report, &stream->path, request);
    }
    int status = stream ? EXIT_DONE : EXIT_TROUBLE;
    analysis_free(analysis);
    return finish_output(status);
}

static int run(int count, char **words) {
    struct request request = {.frames = "all", .top = USUAL_ROWS};
    bool late = false;
    bool on_time = false;
    const struct flag flags[] = {
        {"late", 0, VALUE_NONE, &late, .help = "only late frames, freezes and gaps"},
        {"on-time", 0, VALUE_NONE, &on_time, .help = "only on-time frames"},
        {"frames", 0, VALUE_TEXT, &request.frames, "LO-HI", .help = "only the frames with these numbers"},
        {"top", 0, VALUE_COUNT, &request.top, "N", "show this many rows of each table (20)", 1, 1e9},
        {"stream", 0, VALUE_TEXT, &request.stream, "NAME",
         .help = "use the stream of this name, or the report's Nth stream (1)"},
        INPUT_FLAGS(request.options),
        {"json", 0, VALUE_NONE, &request.json, .help = "print JSON, with every row"},
        {0},
    };
    char **files = read_flags(&PATH_COMMAND, flags, count, words, false);
    check_input_flags(&PATH_COMMAND, &request.options);
    if (files[0] && files[1])
        refuse_usage(&PATH_COMMAND, "path reads one file, and was given %s and %s", files[0], files[1]);
    if (late && on_time)
        refuse_usage(&PATH_COMMAND, "give --late or --on-time, not both");
    if (!read_frame_range(request.frames, &request.options.path.range))
        refuse_usage(&PATH_COMMAND, "--frames takes a number or a range such as 100-200, not \"%s\"", request.frames);
    request.options.path.choice = late ? CHOOSE_LATE : on_time ? CHOOSE_ON_TIME : CHOOSE_ALL;
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    return show_path(path, &request);
}

const struct command PATH_COMMAND = {
    "path", "Show the mean critical path of a frame, by thread and kind",
    "[OPTION...] [FILE]\nFILE is a recording or a CRIT file. With no FILE, reads the newest recording.",
    "judder path --late --top 5", run};
