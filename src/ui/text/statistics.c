#include "ui/text/statistics.h"

#include "base/units.h"
#include "ui/text/json_value.h"

static void print_process(struct jd_line *line, const struct process_statistics *process) {
    struct jd_field fields[JD_MOST_FIELDS];
    jd_print_fields(line, "", fields, jd_footprint_fields(&process->footprint.figures, fields));
    ARRAY_EACH (statistic, process->all)
        if (!statistic->entry.removed)
            jd_print_fields(line, statistic->entry.key, fields,
                            jd_reading_fields(statistic->entry.kind, &statistic->entry.reading, fields));
    jd_end_line(line);
}

void print_statistics(FILE *out, const struct statistics *statistics) {
    ARRAY_EACH (process, statistics->processes) {
        if (statistics->processes.count > 1)
            fprintf(out, "pid=%u ", (*process)->footprint.pid);
        print_process(&(struct jd_line){.out = out}, *process);
    }
}

static void print_members(FILE *out, json_t *object) {
    json_dumpf(object, out, JSON_EMBED);
    json_decref(object);
}

/* The values do not pass through jansson, whose integers end at 2^63. */
void print_statistics_json(FILE *out, const struct report *report) {
    const struct statistics *statistics = &report->statistics;
    fputc('{', out);
    print_members(out, json_pack("{s:i, s:o, s:o, s:o}", "schema", 1, "zones", zones_json(statistics),
                                 "zone_records_lost", json_count(report->losses[LOSS_PROGRAM_RECORDS]),
                                 "processes_left_out", json_count(statistics->processes_left_out)));
    fputs(", \"processes\": [\n", out);
    ARRAY_EACH (each, statistics->processes) {
        const struct process_statistics *process = *each;
        json_t *descriptions = json_object();
        ARRAY_EACH (statistic, process->all)
            if (!statistic->entry.removed)
                json_object_set_new(descriptions, statistic->entry.key, json_string(statistic->entry.description));
        fputs(each == statistics->processes.items ? "{" : ",{", out);
        print_members(out, json_pack("{s:I, s:s, s:o}", "pid", (json_int_t)process->footprint.pid, "name",
                                     process->footprint.name, "descriptions", descriptions));
        fputs(", \"statistics\": ", out);
        print_process(&(struct jd_line){out, .json = true}, process);
        fputc('}', out);
    }
    fputs("]}\n", out);
}

/* Zones are often far shorter than frames. */
static struct words short_duration_words(int64_t ns) {
    struct words words = duration_words(ns);
    if (ns < 100 * MICROSECOND)
        snprintf(words.text, sizeof words.text, "%.1f us", (double)ns / MICROSECOND);
    return words;
}

void print_zone_table(const struct printer *printer, const struct report *report, size_t most) {
    const struct zone_table *zones = &report->statistics.zones;
    if (!zones->rows.count)
        return;
    end_line(printer);
    print(printer, FAINT, "%13s  %11s  %11s  %9s  %s", "count", "total", "self", "worst", "zone");
    end_line(printer);
    for (size_t index = 0; index < zones->rows.count && index < most; index++) {
        const struct zone_times *row = &zones->rows.items[index];
        print(printer, PLAIN, "%13s  %11s  %11s  %9s  ", count_words(row->count).text,
              short_duration_words(row->total_ns).text, short_duration_words(row->self_ns).text,
              short_duration_words(row->worst_ns).text);
        print(printer, CODE, "%s", row->name);
        end_line(printer);
    }
    if (zones->rows.count > most) {
        print(printer, FAINT, "and %s; judder stats --zones lists them",
              counted_words(zones->rows.count - most, "more zone").text);
        end_line(printer);
    }
    if (report->losses[LOSS_PROGRAM_RECORDS]) {
        print(printer, WARNING, "These may be too low: the program wrote faster than the recorder could read.");
        end_line(printer);
    }
}

json_t *zones_json(const struct statistics *statistics) {
    json_t *all = json_array();
    ARRAY_EACH (row, statistics->zones.rows)
        json_array_append_new(all, json_pack("{s:s, s:o, s:I, s:I, s:I}", "name", row->name, "count",
                                             json_count(row->count), "total_ns", (json_int_t)row->total_ns, "self_ns",
                                             (json_int_t)row->self_ns, "worst_ns", (json_int_t)row->worst_ns));
    return all;
}

static struct words amount_words(const struct unusual_counter *counter, double amount) {
    struct words words;
    if (counter->statistic.kind == JD_STAT_SECONDS && amount < (double)TIME_MAX)
        return short_duration_words((int64_t)amount);
    if (amount >= 100 && amount < 1e15)
        return count_words((uint64_t)(amount + 0.5));
    snprintf(words.text, sizeof words.text, "%.3g", amount);
    return words;
}

void print_unusual_counters(const struct printer *printer, const struct statistics *statistics, uint32_t stream,
                            size_t most) {
    size_t shown = 0;
    ARRAY_EACH (counter, statistics->unusual) {
        if (counter->stream != stream || shown == most)
            continue;
        if (!shown++) {
            end_line(printer);
            print(printer, FAINT, "Counters that rose unusually in late frames:");
            end_line(printer);
        }
        print(printer, CODE, "  %s", counter->statistic.key);
        print(printer, PLAIN, " by %s in %s of %s, against %s in a frame on time",
              amount_words(counter, counter->late).text, count_words(counter->frames).text,
              count_words(counter->hitches).text, amount_words(counter, counter->usual).text);
        print(printer, FAINT, "; most in #%" PRIu64, counter->worst_frame);
        end_line(printer);
    }
}

json_t *unusual_counters_json(const struct statistics *statistics, uint32_t stream) {
    json_t *all = json_array();
    ARRAY_EACH (counter, statistics->unusual) {
        double unit = counter->statistic.kind == JD_STAT_SECONDS ? SECOND : 1;
        if (counter->stream == stream)
            json_array_append_new(all, json_pack("{s:s, s:s, s:o, s:o, s:o, s:f, s:f}", "name", counter->statistic.key,
                                                 "description", counter->statistic.description, "frames",
                                                 json_count(counter->frames), "hitches", json_count(counter->hitches),
                                                 "worst_frame", json_count(counter->worst_frame), "usual",
                                                 counter->usual / unit, "late", counter->late / unit));
    }
    return all;
}
