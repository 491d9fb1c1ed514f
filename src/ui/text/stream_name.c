#include "ui/text/sentence.h"
#include "ui/text/text.h"

void print_stream_name(const struct printer *printer, const struct report *report, const struct stream_report *stream) {
    size_t namesakes = 0;
    size_t place = 0;
    ARRAY_EACH (other, report->streams) {
        namesakes += (*other)->totals.frames && !strcmp((*other)->name, stream->name) &&
                     jd_stream_kind_of((*other)->source) == jd_stream_kind_of(stream->source);
        place = *other == stream ? namesakes : place;
    }
    print(printer, STRONG, "%s", stream->name);
    if (namesakes > 1 && report->is_log)
        print(printer, PLAIN, " #%zu", place);
    else if (namesakes > 1)
        print(printer, PLAIN, " #%zu (%s, pid %u)", place, source_name(stream->source), stream->pid);
}
