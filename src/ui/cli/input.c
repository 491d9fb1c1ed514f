#include "ui/cli/input.h"

#include "formats/import/crit.h"
#include "formats/import/log.h"
#include "formats/recording/file_reader.h"
#include "recorder/symbolize/offline_symbolizer.h"

const char *input_encoding;
bool input_debuginfod;

static bool read_log_into(struct analysis *analysis, struct source *source, struct error *error) {
    struct log_encoding encoding = {.name = input_encoding};
    bool was_read = read_log(source, &encoding, analysis_catalog(analysis), analysis_add, analysis,
                             analysis_log_summary(analysis), error);
    if (was_read && encoding.has_invalid_names)
        say("%s has names that are not valid UTF-8; name its encoding, as in --encoding CP1252", source->name);
    return was_read;
}

static bool read_with_symbols(struct analysis *analysis, struct source *source, const char *folder,
                              struct error *error) {
    struct offline_symbolizer offline_symbolizer = {analysis_catalog(analysis), analysis_renames(analysis),
                                                    analysis_add, .context = analysis};
    if (input_debuginfod && !(offline_symbolizer.folder.debuginfod = debuginfod_open(error)))
        return false;
    bool was_read =
        offline_symbolizer_start(&offline_symbolizer, folder, error) &&
        read_recording(source, offline_symbolizer.catalog, offline_symbolizer_add, &offline_symbolizer, error);
    if (was_read && offline_symbolizer.lacked_names && !offline_symbolizer.open_files)
        say("%s has no symbols with the build id of any stripped code in %s", folder ? folder : "debuginfod",
            source->name);
    offline_symbolizer_free(&offline_symbolizer);
    return was_read;
}

static bool read_into(struct analysis *analysis, struct source *source, const struct analysis_options *options,
                      struct error *error) {
    struct catalog *catalog = analysis_catalog(analysis);
    if (!source_fill(source, 1))
        return fail(error, "%s is empty", source->name);
    if (is_crit(source))
        return read_crit(source, catalog, analysis_add, analysis, error);
    if (options->is_log)
        return read_log_into(analysis, source, error);
    if (options->symbols_folder || input_debuginfod)
        return read_with_symbols(analysis, source, options->symbols_folder, error);
    return read_recording(source, catalog, analysis_add, analysis, error);
}

struct analysis *analyse_file(const char *path, struct analysis_options options) {
    struct error error;
    struct source source;
    if (!source_open(&source, path, &error)) {
        say("%s", error.text);
        return NULL;
    }
    options.is_log = !is_recording(&source) && !is_crit(&source);
    struct analysis *analysis = analysis_new(&options);
    bool was_read = read_into(analysis, &source, &options, &error);
    source_close(&source);
    if (was_read)
        return analysis;
    say("%s", error.text);
    analysis_free(analysis);
    return NULL;
}

bool check_profile(const char *path, const struct report *report) {
    if (report->is_log)
        say("%s is a frame log, which has no functions; record the program with judder run", path);
    else if (!report->profile.end_ns)
        say("%s holds no profile%s", path, report->from_ns || report->to_ns ? " of that range" : "");
    return report->profile.end_ns;
}
