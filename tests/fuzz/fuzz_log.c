/* Any bytes, read as a frame log, judged and printed. */
#include "analysis/analysis.h"
#include "base/units.h"
#include "formats/import/log.h"
#include "ui/text/json.h"
#include "ui/text/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_and_add(void *analysis, const struct entry *entry) {
    if (entry->time_ns < 0 || entry->time_ns > TIME_MAX)
        abort();
    analysis_add(analysis, entry);
}

static void print_both_ways(const struct report *report) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        abort();
    print_report_json(out, report, NULL);
    fflush(out);
    json_t *parsed = json_loadb(text, length, 0, NULL);
    if (!parsed)
        abort();
    json_decref(parsed);
    print_report(&(struct printer){out, NULL}, report, &(struct text_options){.most_causes = 3});
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct source source;
    source_from_bytes(&source, "input", bytes, size);
    struct analysis *analysis = analysis_new(&(struct analysis_options){.is_log = true});
    struct log_summary *summary = analysis_log_summary(analysis);
    struct error error = {""};
    if (read_log(&source, &(struct log_encoding){0}, analysis_catalog(analysis), check_and_add, analysis, summary,
                 &error)) {
        if (summary->skipped_rows > summary->rows)
            abort();
        print_both_ways(analysis_finish(analysis));
    } else if (strncmp(error.text, "input", strlen("input")) != 0) {
        abort();
    }
    analysis_free(analysis);
    source_close(&source);
    return 0;
}
