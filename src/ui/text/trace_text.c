#include "ui/text/trace_text.h"

#include <inttypes.h>

#include "base/units.h"
#include "wire/trace/render.h"

enum { MOST_LINES_IN_FRAME = 40 };

void print_trace_message(const struct printer *printer, const struct trace_entry *trace) {
    const char *colon = strchrnul(trace->site, ':');
    char text[JD_MESSAGE_BYTES];
    size_t length = jd_render(text, *colon ? colon + 1 : "", trace->words.values, trace->words.count);
    if (length && text[length - 1] == '\n')
        text[--length] = '\0';
    print(printer, CODE, "[%.*s]", (int)(colon - trace->site), trace->site);
    /* %c can put a NUL in the middle. */
    for (const char *part = text; part <= text + length; part += strlen(part) + 1)
        print(printer, PLAIN, "%s%s", part == text ? "" : "\\x00", part);
    end_line(printer);
}

void print_trace_line(const struct printer *printer, const struct trace_line *line, int64_t start_ns) {
    int64_t since_ns = max_ns(line->time_ns - start_ns, 0);
    print(printer, FAINT, "%" PRId64 ".%06" PRId64 " ", since_ns / SECOND, since_ns % SECOND / MICROSECOND);
    print(printer, THREAD, "%s/%u ", line->trace.thread, line->trace.tid);
    print_trace_message(printer, &line->trace);
}

void print_frame_traces(const struct printer *printer, const struct report *report, const struct hitch *frame) {
    uint64_t count = 0;
    ARRAY_EACH (line, report->traces.lines) {
        if (line->time_ns < frame->start_ns || line->time_ns >= frame->end_ns || ++count > MOST_LINES_IN_FRAME)
            continue;
        if (count == 1) {
            end_line(printer);
            print(printer, FAINT, "%9s  %s", "at ms", "traces");
            end_line(printer);
        }
        print(printer, FAINT, "%9.2f  ", to_ms(line->time_ns - frame->start_ns));
        print(printer, THREAD, "%s ", line->trace.thread);
        print_trace_message(printer, &line->trace);
    }
    if (count > MOST_LINES_IN_FRAME) {
        print(printer, FAINT, "%9s  and %s more; judder log --frame %" PRIu64 " shows them all", "",
              count_words(count - MOST_LINES_IN_FRAME).text, frame->number);
        end_line(printer);
    }
}
