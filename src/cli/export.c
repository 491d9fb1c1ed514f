/* judder export */
#include <unistd.h>

#include "cli/input.h"
#include "cli/output_file.h"
#include "cli/output_names.h"
#include "output/frame_log.h"
#include "output/perfetto.h"
#include "output/printer.h"

struct export {
    const char *path; /* of the input */
    struct analysis_options options;
    FILE *out;
};

struct format {
    const char *name;
    const char *endings[4]; /* of output files whose name tells the format */
    bool is_text;
    bool (*write)(struct export *export); /* says what is wrong if it fails */
};

static void remark_on_dropped_frames(const struct report *report) {
    uint64_t dropped = 0;
    ARRAY_EACH (stream, report->streams)
        dropped += (*stream)->frames_dropped;
    if (dropped)
        say("--max-size dropped the first %s from the recording, so the export lacks them",
            counted_words(dropped, "frame").text);
}

static bool write_frame_log(struct export *export) {
    struct frame_log *log = frame_log_begin(export->out, &export->options);
    struct analysis *analysis = analyse_file(export->path, export->options);
    bool was_read = analysis;
    if (was_read) {
        remark_on_dropped_frames(analysis_finish(analysis));
        frame_log_end(log);
        analysis_free(analysis);
    }
    frame_log_free(log);
    return was_read;
}

static bool write_perfetto(struct export *export) {
    struct perfetto *trace = perfetto_begin(export->out, &export->options);
    struct analysis *analysis = analyse_file(export->path, export->options);
    bool was_read = analysis;
    if (was_read) {
        const struct report *report = analysis_finish(analysis);
        remark_on_dropped_frames(report);
        perfetto_end(trace, report);
        analysis_free(analysis);
    }
    perfetto_free(trace);
    return was_read;
}

static const struct format FORMATS[] = {
    {"perfetto", {".pftrace", ".perfetto-trace", ".perfetto"}, false, write_perfetto},
    {"csv", {".csv"}, true, write_frame_log},
};

static bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) && !strcasecmp(text + strlen(text) - strlen(ending), ending);
}

static const struct format *choose_format(const char *name, const char *output) {
    char names[128] = "";
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        if (name && !strcmp(name, format->name))
            return format;
        for (size_t index = 0; !name && index < COUNT_OF(format->endings) && format->endings[index]; index++)
            if (ends_with(output, format->endings[index]))
                return format;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? ", " : "", format->name);
    }
    if (name)
        refuse_usage(&EXPORT_COMMAND, "there is no format \"%s\"; the formats are %s", name, names);
    refuse_usage(&EXPORT_COMMAND, "give --format, with one of %s", names);
}

static int write_export(const struct format *format, struct export *export, const char *output) {
    struct error error;
    struct output_file file;
    if (!output_file_open(&file, output, export->path, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    export->out = file.out;
    if (!format->is_text && isatty(fileno(file.out)))
        refuse_usage(&EXPORT_COMMAND, "the %s format is not text; give -o FILE", format->name);
    if (!format->write(export)) {
        output_file_discard(&file);
        return EXIT_TROUBLE;
    }
    if (output_file_close(&file, &error))
        return EXIT_DONE;
    say("%s", error.text);
    return EXIT_TROUBLE;
}

static int run(int count, char **words) {
    struct export export = {0};
    const char *format_name = NULL;
    const char *output = "-";
    const struct flag flags[] = {
        {"format", 'f', VALUE_TEXT, &format_name, "FORMAT", .help = "perfetto or csv; else told by the name of OUT"},
        {"output", 'o', VALUE_TEXT, &output, "OUT", .help = "write to this file, instead of standard output"},
        INPUT_FLAGS(export.options),
        {0},
    };
    char **files = read_flags(&EXPORT_COMMAND, flags, count, words, false);
    check_input_flags(&EXPORT_COMMAND, &export.options);
    if (files[0] && files[1])
        refuse_usage(&EXPORT_COMMAND, "export reads one file, and was given %s and %s", files[0], files[1]);
    const struct format *format = choose_format(format_name, output);
    char newest[PATH_MAX];
    struct error error;
    if (!files[0] && !find_newest_recording(newest, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    export.path = files[0] ? files[0] : newest;
    return write_export(format, &export, output);
}

const struct command EXPORT_COMMAND = {"export", "Write a recording in another tool's format",
                                       "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                       "judder export --format perfetto -o game.pftrace", run};
