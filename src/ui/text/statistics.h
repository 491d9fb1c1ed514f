/* A run's statistics, its zones, and the counters that stood out in late frames. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* The line that jd_stats_print would write. With several processes, each has one, which starts with its pid. */
void print_statistics(FILE *out, const struct statistics *statistics);

/* The same, and the zones. */
void print_statistics_json(FILE *out, const struct report *report);

/* Prints up to `most` rows, and nothing if there were no zones. */
void print_zone_table(const struct printer *printer, const struct report *report, size_t most);
json_t *zones_json(const struct statistics *statistics);

void print_unusual_counters(const struct printer *printer, const struct statistics *statistics, uint32_t stream,
                            size_t most);
json_t *unusual_counters_json(const struct statistics *statistics, uint32_t stream);
