/* judder log */
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "formats/recording/file_reader.h"
#include "ui/cli/input.h"
#include "ui/cli/output_names.h"
#include "ui/text/trace_text.h"

enum { POLL_MICROSECONDS = 100000 };

struct reader {
    const char *path;
    const char *names, *thread; /* the filters; null for any */
    struct analysis_options options;
    bool follow;

    struct analysis *analysis; /* it is fed only to find a frame */
    struct trace_log log;
    int64_t start_ns;
    int64_t printed_until_ns, skip_until_ns;
    uint64_t left_out, losses[LOSSES];
    bool has_start, ended, replaced, has_lines, printed_any;
};

/* `patterns` are separated by colons. */
static bool fits_any(const char *patterns, const char *site) {
    char name[NAME_MAX_BYTES + 1];
    char pattern[NAME_MAX_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(site, ":"), site);
    for (size_t length; *patterns; patterns += length + (patterns[length] != '\0')) {
        length = strcspn(patterns, ":");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (!fnmatch(pattern, name, 0))
            return true;
    }
    return false;
}

static bool is_thread(const char *wanted, const struct trace_entry *trace) {
    char *end;
    return (strtoull(wanted, &end, 10) == trace->tid && !*end) || !fnmatch(wanted, trace->thread, 0);
}

static bool is_wanted(const struct reader *reader, const struct entry *entry) {
    int64_t since_ns = max_ns(entry->time_ns - reader->start_ns, 0);
    return entry->time_ns >= reader->skip_until_ns && since_ns >= reader->options.from_ns &&
           (!reader->options.to_ns || since_ns <= reader->options.to_ns) &&
           (!reader->names || fits_any(reader->names, entry->trace.site)) &&
           (!reader->thread || is_thread(reader->thread, &entry->trace));
}

static void take_entry(void *context, const struct entry *entry) {
    struct reader *reader = context;
    if (entry->type == ENTRY_RUN && !reader->has_start) {
        reader->start_ns = entry->time_ns;
        reader->has_start = true;
    } else if (entry->type == ENTRY_TRACE && is_wanted(reader, entry)) {
        trace_log_add(&reader->log, entry);
    } else if (entry->type == ENTRY_TRACES_LEFT_OUT) {
        reader->left_out = entry->traces_left_out;
    } else if (entry->type == ENTRY_LOSS && entry->loss.kind < LOSSES) {
        reader->losses[entry->loss.kind] = entry->loss.count;
    }
    reader->has_lines |= entry->type == ENTRY_TRACE;
    reader->ended |= entry->type == ENTRY_END;
    if (reader->options.frame_number && entry->type != ENTRY_TRACE)
        analysis_add(reader->analysis, entry);
}

static bool is_in_frame(const struct report *report, int64_t time_ns) {
    ARRAY_EACH (frame, report->frames)
        if (time_ns >= frame->frame.start_ns && time_ns < frame->frame.end_ns)
            return true;
    return false;
}

/* With a report, only the lines inside its frames. */
static void print_pending(struct reader *reader, const struct report *report) {
    struct printer printer = printer_for(stdout);
    trace_log_sort(&reader->log);
    ARRAY_EACH (line, reader->log.lines) {
        if (!report || is_in_frame(report, line->time_ns)) {
            print_trace_line(&printer, line, reader->start_ns);
            reader->printed_any = true;
        }
        reader->printed_until_ns = max_ns(reader->printed_until_ns, line->time_ns + 1);
    }
    trace_log_free(&reader->log);
}

/* A recorder with --max-size replaces the file with a shorter file from time to time. */
static bool wait_for_more(void *context, int fd) {
    struct reader *reader = context;
    print_pending(reader, NULL);
    struct stat opened, named;
    if (reader->ended || fflush(stdout) || fstat(fd, &opened) || !S_ISREG(opened.st_mode))
        return false;
    reader->replaced = strcmp(reader->path, "-") != 0 && !stat(reader->path, &named) && named.st_ino != opened.st_ino;
    if (!reader->replaced)
        usleep(POLL_MICROSECONDS);
    return !reader->replaced;
}

static bool read_file(struct reader *reader, struct error *error) {
    bool was_read;
    do {
        struct source source;
        reader->replaced = false;
        reader->skip_until_ns = reader->printed_until_ns;
        if (!source_open_growing(&source, reader->path, reader->follow ? wait_for_more : NULL, reader, error))
            return false;
        was_read = read_recording(&source, analysis_catalog(reader->analysis), take_entry, reader, error);
        source_close(&source);
    } while (was_read && reader->replaced);
    return was_read;
}

static void warn_of_gaps(const struct reader *reader) {
    const uint64_t *losses = reader->losses;
    if (!reader->printed_any)
        say(reader->has_lines ? "%s has trace lines, but none that fit those options"
                              : "%s has no trace lines; JD_TRACE_RECORDED or judder run -t puts them there",
            reader->path);
    if (reader->left_out)
        say("%s, far from any hitch, came too fast to be kept; judder run --keep all keeps every line",
            counted_words(reader->left_out, "line").text);
    uint64_t lost = losses[LOSS_PROGRAM_RECORDS] + losses[LOSS_NO_ROOM] + losses[LOSS_INTERRUPTED] +
                    losses[LOSS_NAMES] + losses[LOSS_BACKLOG];
    if (lost || losses[LOSS_DAMAGED_CHUNKS] || losses[LOSS_THREADS])
        say("lines may be missing, since records were lost; judder report counts them");
}

static int print_log(struct reader *reader) {
    struct error error;
    if (!read_file(reader, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    const struct report *report = reader->options.frame_number ? analysis_finish(reader->analysis) : NULL;
    if (report && !report->frames.count) {
        say("%s holds no frame %" PRIu64, reader->path, reader->options.frame_number);
        return EXIT_TROUBLE;
    }
    print_pending(reader, report);
    int status = finish_output(EXIT_DONE);
    warn_of_gaps(reader);
    return status;
}

static int run(int count, char **words) {
    struct reader reader = {0};
    const struct flag flags[] = {
        {"name", 'n', VALUE_TEXT, &reader.names, "NAMES", .help = "only these traces, such as net:wire_*"},
        {"thread", 0, VALUE_TEXT, &reader.thread, "THREAD",
         .help = "only the thread of this id, or of this name or pattern"},
        {"frame", 0, VALUE_COUNT, &reader.options.frame_number, "N", "only the lines inside this frame", 1, 1e18},
        RANGE_FLAGS(reader.options),
        {"follow", 'f', VALUE_NONE, &reader.follow,
         .help = "keep printing lines as they are recorded, until the run ends"},
        {0},
    };
    char **files = read_flags(&LOG_COMMAND, flags, count, words, false);
    check_input_flags(&LOG_COMMAND, &reader.options);
    if (files[0] && files[1])
        refuse_usage(&LOG_COMMAND, "log reads one file, and was given %s and %s", files[0], files[1]);
    if (reader.follow && reader.options.frame_number)
        refuse_usage(&LOG_COMMAND, "--follow and --frame do not go together");
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    reader.path = path;
    reader.analysis = analysis_new(&(struct analysis_options){.frame_number = reader.options.frame_number});
    int status = print_log(&reader);
    trace_log_free(&reader.log);
    analysis_free(reader.analysis);
    return status;
}

const struct command LOG_COMMAND = {"log", "Print the trace lines of a recording, in time order",
                                    "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                    "judder log --name 'wire_*' --frame 412", run};
