/* The latest spans of time in which something was so. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct time_span {
    int64_t start_ns, end_ns;
};

/* In order, and apart. A zeroed one is empty. Past a few thousand, the oldest are forgotten. */
typedef ARRAY(struct time_span) span_array;

void spans_add(span_array *spans, int64_t start_ns, int64_t end_ns);

/* How much of the time between the two they cover. */
int64_t spans_overlap_ns(const span_array *spans, int64_t start_ns, int64_t end_ns);
