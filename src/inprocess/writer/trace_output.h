/* What all copies of libjudder in a process share about printed traces. */
#pragma once

#include <judder.h>
#include <stdbool.h>

struct jd_trace_output_core {
    void (*set_handler)(jd_trace_handler *handler);

    /* False if there is no handler. A line that the handler itself traces is dropped. */
    bool (*hand_over)(const struct jd_trace_line *line);

    uint64_t *first_line_ns; /* of the first line that had a timestamp, or 0 */
};

extern const struct jd_trace_output_core jd_own_trace_output;
