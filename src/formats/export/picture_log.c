#include "formats/export/picture_log.h"

#include <inttypes.h>

static void write_seconds(FILE *out, int64_t ns) {
    fprintf(out, "%" PRId64 ".%09" PRId64 ",", ns / SECOND, ns % SECOND);
}

/* An empty cell for 0. */
static void write_ms(FILE *out, int64_t ns, char end) {
    if (ns)
        fprintf(out, "%.6f", to_ms(ns));
    fputc(end, out);
}

static void write_picture(void *out, const struct stream_report *stream, const struct picture *picture) {
    fprintf(out, "%" PRIu32 ",", stream->id);
    write_seconds(out, picture->presented_ns);
    if (picture->is_shown)
        write_seconds(out, picture->fate_ns);
    else
        fputc(',', out);
    write_ms(out, picture->previous_stay_ns, ',');
    write_ms(out, picture->holdup.lost_ns, '\n');
}

void picture_log_begin(FILE *out, struct analysis_options *options) {
    fputs("stream,presented_s,shown_s,since_previous_ms,held_ms\n", out);
    options->on_picture = write_picture;
    options->picture_context = out;
}
