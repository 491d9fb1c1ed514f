/* judder export */
#include <unistd.h>

#include "formats/export/folded.h"
#include "formats/export/frame_log.h"
#include "formats/export/perfetto.h"
#include "formats/export/picture_log.h"
#include "formats/export/pprof.h"
#include "ui/cli/input.h"
#include "ui/cli/output_file.h"
#include "ui/cli/output_names.h"
#include "ui/text/printer.h"
#include "ui/text/sentence.h"

struct export {
    const char *path; /* of the input */
    struct analysis_options options;
    struct profile_filter filter;
    FILE *out;
};

struct format {
    const char *name;
    const char *endings[4]; /* of output files whose name tells the format */
    bool is_text;
    bool (*write)(struct export *export); /* says what is wrong if it fails */
};

/* An export has no place for the caveats of a report. */
static void say_what_is_missing(const struct report *report) {
    uint64_t dropped = 0;
    ARRAY_EACH (stream, report->streams)
        dropped += (*stream)->frames_dropped;
    if (dropped)
        say("--max-size dropped the first %s from the recording, so the export lacks them",
            counted_words(dropped, "frame").text);
    if (report->log.skipped_rows)
        say("the export lacks %s that could not be read; judder report says why",
            counted_words(report->log.skipped_rows, "row").text);
    if (report->losses[LOSS_DAMAGED_CHUNKS])
        say("parts of the recording are damaged, so the export lacks them");
    if (!report->is_log && !report->whole)
        say("the recording stops short, so the export does too");
}

static bool write_frame_log(struct export *export) {
    struct frame_log *log = frame_log_begin(export->out, &export->options);
    struct analysis *analysis = analyse_file(export->path, export->options);
    bool was_read = analysis;
    if (was_read) {
        say_what_is_missing(analysis_finish(analysis));
        frame_log_end(log);
        analysis_free(analysis);
    }
    frame_log_free(log);
    return was_read;
}

static bool write_picture_log(struct export *export) {
    picture_log_begin(export->out, &export->options);
    struct analysis *analysis = analyse_file(export->path, export->options);
    if (!analysis)
        return false;
    const struct report *report = analysis_finish(analysis);
    bool has_fates = false;
    ARRAY_EACH (stream, report->streams)
        has_fates |= screen_has_fates(&(*stream)->screen);
    if (!has_fates)
        say("%s does not tell what became of any picture, so the export is empty", export->path);
    say_what_is_missing(report);
    analysis_free(analysis);
    return true;
}

static bool write_perfetto(struct export *export) {
    struct perfetto *trace = perfetto_begin(export->out, &export->options, cause_sentence);
    struct analysis *analysis = analyse_file(export->path, export->options);
    bool was_read = analysis;
    if (was_read) {
        const struct report *report = analysis_finish(analysis);
        say_what_is_missing(report);
        perfetto_end(trace, report);
        analysis_free(analysis);
    }
    if (perfetto_threads_left_out(trace))
        say("left out %llu short threads, as a trace has room for only so many; --from and --to pick a part of the run",
            (unsigned long long)perfetto_threads_left_out(trace));
    perfetto_free(trace);
    return was_read;
}

static bool write_profile(struct export *export, bool is_folded) {
    struct analysis *analysis = analyse_file(export->path, export->options);
    if (!analysis)
        return false;
    const struct report *report = analysis_finish(analysis);
    bool has_profile = check_profile(export->path, report);
    if (has_profile)
        say_what_is_missing(report);
    if (has_profile && export->filter.hitches_only && !profile_sum(&report->profile, &export->filter).all.ns)
        say("%s has no such time in hitches, so the export is empty", export->path);
    if (has_profile && is_folded)
        write_folded(export->out, &report->profile, &export->filter);
    else if (has_profile)
        write_pprof(export->out, report, &export->filter);
    analysis_free(analysis);
    return has_profile;
}

static bool write_pprof_profile(struct export *export) {
    return write_profile(export, false);
}

static bool write_folded_stacks(struct export *export) {
    return write_profile(export, true);
}

static const struct format FORMATS[] = {
    {"perfetto", {".pftrace", ".perfetto-trace", ".perfetto"}, false, write_perfetto},
    {"pprof", {".pprof", ".pb.gz"}, false, write_pprof_profile},
    {"folded", {".folded"}, true, write_folded_stacks},
    {"csv", {".csv"}, true, write_frame_log},
    {"pictures", {NULL}, true, write_picture_log},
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
        {"format", 'f', VALUE_TEXT, &format_name, "perfetto|pprof|folded|csv|pictures",
         .help = "the format; by default, from OUT's extension"},
        {"output", 'o', VALUE_TEXT, &output, "OUT", .help = "write to this file, instead of standard output"},
        {"late", 0, VALUE_NONE, &export.filter.hitches_only,
         .help = "for pprof and folded: only the time spent in hitches"},
        {"off-cpu", 0, VALUE_NONE, &export.filter.off_cpu,
         .help = "for pprof and folded: where threads waited, instead of where they ran"},
        INPUT_FLAGS(export.options),
        {0},
    };
    char **files = read_flags(&EXPORT_COMMAND, flags, count, words, false);
    check_input_flags(&EXPORT_COMMAND, &export.options);
    if (files[0] && files[1])
        refuse_usage(&EXPORT_COMMAND, "export reads one file, and was given %s and %s", files[0], files[1]);
    const struct format *format = choose_format(format_name, output);
    bool is_profile = format->write == write_pprof_profile || format->write == write_folded_stacks;
    if (!is_profile && (export.filter.hitches_only || export.filter.off_cpu))
        refuse_usage(&EXPORT_COMMAND, "--late and --off-cpu are for the formats pprof and folded");
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    export.path = path;
    return write_export(format, &export, output);
}

const struct command EXPORT_COMMAND = {"export", "Write a recording in another tool's format",
                                       "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                       "judder export --format perfetto -o game.pftrace", run};
