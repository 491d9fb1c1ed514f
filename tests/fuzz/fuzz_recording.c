/* From the bytes of a recording to every form of its report. An input that starts with a chunk's marker is taken as
 * unpacked chunks parted by markers, since hardly any change to a packed one gets past its checksum. */
#include "analysis/analysis.h"
#include "formats/export/folded.h"
#include "formats/export/frame_log.h"
#include "formats/export/perfetto.h"
#include "formats/export/pprof.h"
#include "formats/recording/decoder.h"
#include "formats/recording/file_reader.h"
#include "formats/recording/format.h"
#include "ui/page/page.h"
#include "ui/text/json.h"
#include "ui/text/profile.h"
#include "ui/text/sentence.h"
#include "ui/text/summary.h"
#include "ui/text/text.h"

static FILE *nowhere;

static void read_unpacked(struct analysis *analysis, const uint8_t *bytes, size_t size) {
    struct decoder decoder = {analysis_catalog(analysis), analysis_add, analysis, .segment = 0};
    for (const uint8_t *end = bytes + size; bytes < end;) {
        bytes += MAGIC_BYTES;
        const uint8_t *next = memmem(bytes, (size_t)(end - bytes), CHUNK_MARKER, MAGIC_BYTES);
        next = next ? next : end;
        decoder_add_chunk(&decoder, 0, bytes, (size_t)(next - bytes));
        bytes = next;
    }
    decoder_free(&decoder);
}

static void read_packed(struct analysis *analysis, const uint8_t *bytes, size_t size) {
    struct source source;
    source_from_bytes(&source, "input", bytes, size);
    read_recording(&source, analysis_catalog(analysis), analysis_add, analysis, &(struct error){""});
    source_close(&source);
}

static void print_profiles(const struct printer *printer, const struct report *report) {
    for (int choice = 0; choice < 4; choice++) {
        struct profile_view view = {
            .tree = choice == 1, .by_thread = choice == 2, .late = choice % 2, .off_cpu = choice >= 2, .top = 30};
        print_profile(printer, report, &view);
        print_profile_json(printer->out, report, &view);
    }
    write_folded(printer->out, &report->profile, &(struct profile_filter){0});
    write_pprof(printer->out, report, &(struct profile_filter){0});
}

static struct analysis *analyse(const struct analysis_options *options, const uint8_t *bytes, size_t size) {
    struct analysis *analysis = analysis_new(options);
    if (size >= MAGIC_BYTES && !memcmp(bytes, CHUNK_MARKER, MAGIC_BYTES))
        read_unpacked(analysis, bytes, size);
    else
        read_packed(analysis, bytes, size);
    return analysis;
}

static void export_trace(const uint8_t *bytes, size_t size) {
    struct analysis_options options = {0};
    struct perfetto *trace = perfetto_begin(nowhere, &options, cause_sentence);
    struct analysis *analysis = analyse(&options, bytes, size);
    perfetto_end(trace, analysis_finish(analysis));
    analysis_free(analysis);
    perfetto_free(trace);
}

static void export_log(const uint8_t *bytes, size_t size) {
    struct analysis_options options = {0};
    struct frame_log *log = frame_log_begin(nowhere, &options);
    struct analysis *analysis = analyse(&options, bytes, size);
    analysis_finish(analysis);
    frame_log_end(log);
    analysis_free(analysis);
    frame_log_free(log);
}

static void print_everything(const struct report *report, bool brief, struct page_run *page) {
    struct printer printer = {nowhere, brief ? write_coloured : NULL};
    if (brief)
        print_summary(&printer, report, (struct terminal_size){80, 24});
    else
        print_report(&printer, report, &(struct text_options){"input", MAX_GROUPS});
    ARRAY_EACH (frame, report->frames)
        print_frame(&printer, report, frame);
    ARRAY_EACH (stall, report->stalls)
        ARRAY_EACH (stream, report->streams)
            if ((*stream)->id == stall->stream)
                print_stall(&printer, *stream, stall);
    print_report_json(nowhere, report, NULL);
    print_profiles(&printer, report);
    page_run_finish(page, report, "input");
    if (page->inner.frame_number == 30)
        print_page(nowhere, page, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!nowhere)
        nowhere = fopen("/dev/null", "we");
    if (size % 5 < 2) {
        (size % 5 ? export_log : export_trace)(bytes, size);
        return 0;
    }
    /* Frame 30 is the hitch of the longer seed. */
    struct analysis_options options = {.frame_number = size % 2 ? 30 : 2};
    if (size % 7 == 0)
        options = (struct analysis_options){.summary_only = true};
    struct page_run page;
    page_run_begin(&page, &options);
    struct analysis *analysis = analyse(&options, bytes, size);
    print_everything(analysis_finish(analysis), options.summary_only, &page);
    page_run_free(&page);
    analysis_free(analysis);
    return 0;
}
