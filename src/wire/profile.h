/* A profile's results, as a recorder writes them for the program that asked. They lie in an area of the pool that the
 * request names: this structure, its rows, and then their text. The recorder writes through the file, which commits
 * the pages. */
#pragma once

#include <stdint.h>

enum { JD_USUAL_SAMPLE_HZ = 250, JD_MOST_SAMPLE_HZ = 10000, JD_RESULTS_SHARE = 8 /* of the segment, at most */ };

struct jd_result_row {
    uint32_t name, file; /* offsets in the results */
    uint32_t line;
    uint32_t calls_status; /* an enum jd_calls_status */
    int64_t self_ns, total_ns;
    uint64_t samples, calls;
};

struct jd_results {
    uint32_t ticket; /* of the request; stored last */
    uint32_t size;   /* of the whole, which ends with a NUL; 0 if it could not be written */
    uint32_t row_count, rows_left_out;
    int64_t wall_ns, cpu_ns, counting_ns;
    uint64_t samples;
    uint32_t calls_lost;
    uint32_t unused;
    struct jd_result_row rows[];
};

_Static_assert(sizeof(struct jd_results) == 56 && sizeof(struct jd_result_row) == 48,
               "the layout must not depend on the compiler");
