/* How statistics are printed, kept in one place so that a program and `judder stats` write the same line. */
#pragma once

#include <inttypes.h>

#include "wire/statistics.h"

enum { JD_MOST_FIELDS = 3, JD_BILLION = 1000000000 };

/* One key=value. The key is the statistic's, and then `suffix`. */
struct jd_field {
    const char *suffix;
    uint64_t whole;
    uint64_t billionths;
    bool has_decimals, negative;
};

static inline struct jd_field jd_seconds_field(const char *suffix, uint64_t ns) {
    return (struct jd_field){suffix, ns / JD_BILLION, ns % JD_BILLION, .has_decimals = true};
}

/* These two return how many fields they gave. */
static inline size_t jd_footprint_fields(const struct jd_footprint *footprint, struct jd_field fields[JD_MOST_FIELDS]) {
    fields[0] = jd_seconds_field("wall", footprint->wall_ns);
    fields[1] = jd_seconds_field("cpu", footprint->cpu_ns);
    fields[2] = (struct jd_field){"peak_rss", .whole = footprint->peak_rss};
    return 3;
}

static inline size_t jd_reading_fields(uint32_t kind, const struct jd_reading *reading,
                                       struct jd_field fields[JD_MOST_FIELDS]) {
    if (kind == JD_STAT_HISTOGRAM) {
        fields[0] = (struct jd_field){"_median", .whole = reading->median};
        fields[1] = (struct jd_field){"_mean", reading->mean, reading->mean_billionths, .has_decimals = true};
        fields[2] = (struct jd_field){"_max", .whole = reading->value};
        return 3;
    }
    bool negative = kind == JD_STAT_GAUGE && reading->value >> 63;
    fields[0] = kind == JD_STAT_SECONDS
                    ? jd_seconds_field("", reading->value)
                    : (struct jd_field){"", negative ? -reading->value : reading->value, .negative = negative};
    return 1;
}

struct jd_line {
    FILE *out;
    bool json;
    bool begun, failed;
};

/* With integers alone, so that no locale changes the decimal point. */
static inline void jd_print_fields(struct jd_line *line, const char *key, const struct jd_field *fields, size_t count) {
    for (const struct jd_field *field = fields; field < fields + count; field++) {
        const char *before = line->json ? (line->begun ? ", \"" : "{\"") : line->begun ? " " : "";
        uint64_t millionths = (field->billionths + 500) / 1000;
        line->failed |= fprintf(line->out, "%s%s%s%s%s%" PRIu64, before, key, field->suffix, line->json ? "\": " : "=",
                                field->negative ? "-" : "", field->whole + millionths / 1000000) < 0;
        if (field->has_decimals)
            line->failed |= fprintf(line->out, ".%06" PRIu64, millionths % 1000000) < 0;
        line->begun = true;
    }
}

static inline void jd_end_line(struct jd_line *line) {
    line->failed |= fputs(!line->json ? "\n" : line->begun ? "}\n" : "{}\n", line->out) < 0;
}
