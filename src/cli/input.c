#include "cli/input.h"

#include "capture/file_reader.h"

struct analysis *analyse_file(const char *path, struct analysis_options options) {
    struct error error;
    struct source source;
    if (!source_open(&source, path, &error)) {
        say("%s", error.text);
        return NULL;
    }
    struct analysis *analysis = analysis_new(&options);
    bool was_read = source_fill(&source, 1)
                        ? read_recording(&source, analysis_catalog(analysis), analysis_add, analysis, &error)
                        : fail(&error, "%s is empty", source.name);
    source_close(&source);
    if (was_read)
        return analysis;
    say("%s", error.text);
    analysis_free(analysis);
    return NULL;
}
