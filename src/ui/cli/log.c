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

struct reading {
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

/* `patterns` are parted by colons. */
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

static bool is_wanted(const struct reading *reading, const struct entry *entry) {
    int64_t since_ns = max_ns(entry->time_ns - reading->start_ns, 0);
    return entry->time_ns >= reading->skip_until_ns && since_ns >= reading->options.from_ns &&
           (!reading->options.to_ns || since_ns <= reading->options.to_ns) &&
           (!reading->names || fits_any(reading->names, entry->trace.site)) &&
           (!reading->thread || is_thread(reading->thread, &entry->trace));
}

static void take_entry(void *context, const struct entry *entry) {
    struct reading *reading = context;
    if (entry->type == ENTRY_RUN && !reading->has_start) {
        reading->start_ns = entry->time_ns;
        reading->has_start = true;
    } else if (entry->type == ENTRY_TRACE && is_wanted(reading, entry)) {
        trace_log_add(&reading->log, entry);
    } else if (entry->type == ENTRY_TRACES_LEFT_OUT) {
        reading->left_out = entry->traces_left_out;
    } else if (entry->type == ENTRY_LOSS && entry->loss.kind < LOSSES) {
        reading->losses[entry->loss.kind] = entry->loss.count;
    }
    reading->has_lines |= entry->type == ENTRY_TRACE;
    reading->ended |= entry->type == ENTRY_END;
    if (reading->options.frame_number && entry->type != ENTRY_TRACE)
        analysis_add(reading->analysis, entry);
}

static bool is_in_frame(const struct report *report, int64_t time_ns) {
    ARRAY_EACH (frame, report->frames)
        if (time_ns >= frame->frame.start_ns && time_ns < frame->frame.end_ns)
            return true;
    return false;
}

/* With a report, only the lines inside its frames. */
static void print_gathered(struct reading *reading, const struct report *report) {
    struct printer printer = printer_for(stdout);
    trace_log_sort(&reading->log);
    ARRAY_EACH (line, reading->log.lines) {
        if (!report || is_in_frame(report, line->time_ns)) {
            print_trace_line(&printer, line, reading->start_ns);
            reading->printed_any = true;
        }
        reading->printed_until_ns = max_ns(reading->printed_until_ns, line->time_ns + 1);
    }
    trace_log_free(&reading->log);
}

/* A recorder with --max-size now and then puts a shorter file in the place of this one. */
static bool wait_for_more(void *context, int fd) {
    struct reading *reading = context;
    print_gathered(reading, NULL);
    struct stat opened, named;
    if (reading->ended || fflush(stdout) || fstat(fd, &opened) || !S_ISREG(opened.st_mode))
        return false;
    reading->replaced =
        strcmp(reading->path, "-") != 0 && !stat(reading->path, &named) && named.st_ino != opened.st_ino;
    if (!reading->replaced)
        usleep(POLL_MICROSECONDS);
    return !reading->replaced;
}

static bool read_file(struct reading *reading, struct error *error) {
    bool was_read;
    do {
        struct source source;
        reading->replaced = false;
        reading->skip_until_ns = reading->printed_until_ns;
        if (!source_open_growing(&source, reading->path, reading->follow ? wait_for_more : NULL, reading, error))
            return false;
        was_read = read_recording(&source, analysis_catalog(reading->analysis), take_entry, reading, error);
        source_close(&source);
    } while (was_read && reading->replaced);
    return was_read;
}

static void remark_on_gaps(const struct reading *reading) {
    const uint64_t *losses = reading->losses;
    if (!reading->printed_any)
        say(reading->has_lines ? "%s has trace lines, but none that fit those options"
                               : "%s has no trace lines; JD_TRACE_RECORDED or judder run -t puts them there",
            reading->path);
    if (reading->left_out)
        say("%s, far from any hitch, came too fast to be kept; judder run --keep all keeps every line",
            counted_words(reading->left_out, "line").text);
    uint64_t lost = losses[LOSS_PRESENTS + JD_RING_PROGRAM] + losses[LOSS_THREADS + JD_DROP_NO_ROOM] +
                    losses[LOSS_THREADS + JD_DROP_INTERRUPTED] + losses[LOSS_THREADS + JD_DROP_SITES] +
                    losses[LOSS_BACKLOG];
    if (lost || losses[LOSS_DAMAGED_CHUNKS] || losses[LOSS_THREADS])
        say("lines may be missing, since records were lost; judder report counts them");
}

static int print_log(struct reading *reading) {
    struct error error;
    if (!read_file(reading, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    const struct report *report = reading->options.frame_number ? analysis_finish(reading->analysis) : NULL;
    if (report && !report->frames.count) {
        say("%s holds no frame %" PRIu64, reading->path, reading->options.frame_number);
        return EXIT_TROUBLE;
    }
    print_gathered(reading, report);
    int status = finish_output(EXIT_DONE);
    remark_on_gaps(reading);
    return status;
}

static int run(int count, char **words) {
    struct reading reading = {0};
    const struct flag flags[] = {
        {"name", 'n', VALUE_TEXT, &reading.names, "NAMES", .help = "only these traces, such as net:wire_*"},
        {"thread", 0, VALUE_TEXT, &reading.thread, "THREAD",
         .help = "only the thread of this id, or of this name or pattern"},
        {"frame", 0, VALUE_COUNT, &reading.options.frame_number, "N", "only the lines inside this frame", 1, 1e18},
        RANGE_FLAGS(reading.options),
        {"follow", 'f', VALUE_NONE, &reading.follow,
         .help = "go on printing lines as they are recorded, until the run ends"},
        {0},
    };
    char **files = read_flags(&LOG_COMMAND, flags, count, words, false);
    check_input_flags(&LOG_COMMAND, &reading.options);
    if (files[0] && files[1])
        refuse_usage(&LOG_COMMAND, "log reads one file, and was given %s and %s", files[0], files[1]);
    if (reading.follow && reading.options.frame_number)
        refuse_usage(&LOG_COMMAND, "--follow and --frame do not go together");
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    reading.path = path;
    reading.analysis = analysis_new(&(struct analysis_options){.frame_number = reading.options.frame_number});
    int status = print_log(&reading);
    trace_log_free(&reading.log);
    analysis_free(reading.analysis);
    return status;
}

const struct command LOG_COMMAND = {"log", "Print the trace lines of a recording, in time order",
                                    "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                    "judder log --name 'wire_*' --frame 412", run};
