/* What there is to say about a frame log, beside its frames. */
#pragma once

#include <stdint.h>

struct log_summary {
    const char *format; /* a static string, as is skip_cause */
    uint64_t rows;      /* of data, the skipped ones too */
    uint64_t skipped_rows;
    uint64_t first_skipped_line; /* from 1; 0 in JSON, which has no rows on lines */
    const char *skip_cause;      /* why that one was skipped: "is cut off" */
    uint64_t displayed_frames;   /* timed by when they were displayed, because of frame generation */
};
