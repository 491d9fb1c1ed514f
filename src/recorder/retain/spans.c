#include "recorder/retain/spans.h"

#include "base/units.h"

enum { MAX_SPANS = 8192 };

void spans_add(span_array *spans, int64_t start_ns, int64_t end_ns) {
    if (end_ns <= start_ns)
        return;
    if (spans->count == MAX_SPANS)
        ARRAY_REMOVE(*spans, 0, MAX_SPANS / 4);
    size_t end = spans->count;
    while (end && spans->items[end - 1].start_ns > end_ns)
        end--;
    size_t first = end;
    for (; first && spans->items[first - 1].end_ns >= start_ns; first--) {
        start_ns = min_ns(start_ns, spans->items[first - 1].start_ns);
        end_ns = max_ns(end_ns, spans->items[first - 1].end_ns);
    }
    ARRAY_REMOVE(*spans, first, end - first);
    ARRAY_RESERVE(*spans, spans->count + 1);
    struct time_span *place = &spans->items[first];
    memmove(place + 1, place, (spans->count++ - first) * sizeof *place);
    *place = (struct time_span){start_ns, end_ns};
}

int64_t spans_overlap_ns(const span_array *spans, int64_t start_ns, int64_t end_ns) {
    int64_t covered_ns = 0;
    for (size_t index = spans->count; index-- && spans->items[index].end_ns > start_ns;) {
        const struct time_span *span = &spans->items[index];
        covered_ns += overlap_ns(span->start_ns, span->end_ns, start_ns, end_ns);
    }
    return covered_ns;
}
