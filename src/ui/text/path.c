#include "ui/text/path.h"

#include <inttypes.h>

#include "base/units.h"
#include "ui/text/json_value.h"
#include "ui/text/sentence.h"

enum { WIDEST_NAME = 40 };

const char *chosen_noun(enum frame_choice choice) {
    return choice == CHOOSE_LATE ? "late frame" : choice == CHOOSE_ON_TIME ? "on-time frame" : "frame";
}

struct words own_numbers_words(const struct stream_report *stream) {
    struct words words = {""};
    if (stream && stream->own_numbers.last)
        snprintf(words.text, sizeof words.text, ", numbered %" PRIu64 " to %" PRIu64, stream->own_numbers.first,
                 stream->own_numbers.last);
    return words;
}

static struct words priority_words(struct priority priority) {
    struct words words = {"-"};
    const char *scale = priority.scale == PRIORITY_NICE ? "nice " : priority.scale == PRIORITY_REAL_TIME ? "rt " : "";
    if (priority.scale != PRIORITY_UNKNOWN)
        snprintf(words.text, sizeof words.text, "%s%" PRId32, scale, priority.value);
    return words;
}

static const char *role_words(uint32_t roles) {
    if (roles & ROLE_MAIN)
        return roles & ROLE_PRESENTER ? "main, presenter" : "main";
    return roles & ROLE_PRESENTER ? "presenter" : "";
}

struct table {
    const struct printer *printer;
    const struct path_sum *sum;
    size_t top;
    int thread_group_width;
    int64_t shown_ns;
};

static void print_time(struct table *table, int64_t ns) {
    double whole_ns = (double)max_ns(table->sum->total_ns, 1);
    print(table->printer, STRONG, "%9.3f", to_ms(ns) / (double)table->sum->frames);
    print(table->printer, PLAIN, "%7.1f%%  ", 100 * (double)ns / whole_ns);
    table->shown_ns += ns;
}

static void print_thread(const struct table *table, const struct path_thread *thread) {
    int padding = table->thread_group_width - thread_group_width(&thread->thread_group);
    print_thread_group(table->printer, &thread->thread_group);
    print(table->printer, FAINT, "%*s %10" PRIu32, padding > 0 ? padding : 0, "", thread->id);
}

/* Returns how many of `count` rows are shown. */
static size_t begin_table(struct table *table, size_t count, bool has_threads, const char *last_columns) {
    end_line(table->printer);
    print(table->printer, FAINT, "%9s%8s  ", "ms", "share");
    if (has_threads)
        print(table->printer, FAINT, "%-*s %10s  ", table->thread_group_width, "thread", "id");
    print(table->printer, FAINT, "%s", last_columns);
    end_line(table->printer);
    table->shown_ns = 0;
    return count < table->top ? count : table->top;
}

static void end_table(struct table *table, size_t count) {
    if (count <= table->top)
        return;
    print_time(table, table->sum->total_ns - table->shown_ns);
    print(table->printer, FAINT, "in %s more", count_words(count - table->top).text);
    end_line(table->printer);
}

static void print_totals(struct table *table, const path_total_array *totals, bool has_threads) {
    size_t shown = begin_table(table, totals->count, has_threads, "kind");
    for (size_t index = 0; index < shown; index++) {
        const struct path_total *total = &totals->items[index];
        print_time(table, total->ns);
        if (has_threads)
            print_thread(table, &table->sum->threads.items[total->thread]);
        print(table->printer, PLAIN, "%s%s", has_threads ? "  " : "", total->kind);
        if (total->no_guest_waker_ns)
            print(table->printer, PLAIN, " (%sno guest waker)", total->no_guest_waker_ns < total->ns ? "in part " : "");
        end_line(table->printer);
    }
    end_table(table, totals->count);
}

static void print_threads(struct table *table) {
    size_t shown = begin_table(table, table->sum->threads.count, true, "priority  role");
    for (size_t index = 0; index < shown; index++) {
        const struct path_thread *thread = &table->sum->threads.items[index];
        const char *roles = role_words(thread->roles);
        print_time(table, thread->ns);
        print_thread(table, thread);
        print(table->printer, PLAIN, "  %8s%s%s", priority_words(thread->priority).text, *roles ? "  " : "", roles);
        end_line(table->printer);
    }
    end_table(table, table->sum->threads.count);
}

void print_path(const struct printer *printer, const struct stream_report *stream, enum frame_choice choice,
                size_t top) {
    const struct path_sum *sum = &stream->path;
    print(printer, STRONG, "%s", counted_words(sum->frames, chosen_noun(choice)).text);
    print(printer, PLAIN, " of %s", stream->name);
    if (stream->own_numbers.last && sum->frames == 1)
        print(printer, PLAIN, " (#%" PRIu64 ")", sum->numbers.first);
    else if (stream->own_numbers.last)
        print(printer, PLAIN, " (#%" PRIu64 " to #%" PRIu64 ")", sum->numbers.first, sum->numbers.last);
    print(printer, PLAIN, ", mean interval ");
    print(printer, STRONG, "%.3f ms", to_ms(sum->total_ns) / (double)sum->frames);
    end_line(printer);
    struct table table = {printer, sum, top, .thread_group_width = text_width("thread")};
    ARRAY_EACH (thread, sum->threads)
        if (thread_group_width(&thread->thread_group) > table.thread_group_width &&
            thread_group_width(&thread->thread_group) <= WIDEST_NAME)
            table.thread_group_width = thread_group_width(&thread->thread_group);
    print_totals(&table, &sum->totals, true);
    print_totals(&table, &sum->kinds, false);
    print_threads(&table);
}

static json_t *thread_json(const struct path_thread *thread) {
    static const char *const SCALES[PRIORITY_SCALES] = {
        [PRIORITY_NICE] = "nice", [PRIORITY_REAL_TIME] = "real-time", [PRIORITY_OWN] = "own"};
    return json_pack("{s:I, s:s, s:s?, s:b, s:o, s:s?, s:b, s:b, s:I}", "thread_id", (json_int_t)thread->id, "thread",
                     thread->thread_group.name, "routine", thread->thread_group.routine, "fiber", thread->is_declared,
                     "priority", thread->priority.scale ? json_integer(thread->priority.value) : json_null(),
                     "priority_scale", SCALES[thread->priority.scale], "main", (thread->roles & ROLE_MAIN) != 0,
                     "presenter", (thread->roles & ROLE_PRESENTER) != 0, "ns", (json_int_t)thread->ns);
}

static json_t *total_json(const struct path_total *total) {
    return json_pack("{s:s, s:I, s:I}", "kind", total->kind, "ns", (json_int_t)total->ns, "no_guest_waker_ns",
                     (json_int_t)total->no_guest_waker_ns);
}

void print_path_json(FILE *out, const struct report *report, const struct stream_report *stream) {
    const struct path_sum *sum = &stream->path;
    json_t *totals = json_array();
    ARRAY_EACH (total, sum->totals) {
        const struct path_thread *thread = &sum->threads.items[total->thread];
        json_t *row = json_pack("{s:I, s:s}", "thread_id", (json_int_t)thread->id, "thread", thread->thread_group.name);
        json_object_update_new(row, total_json(total));
        json_array_append_new(totals, row);
    }
    json_t *kinds = json_array();
    ARRAY_EACH (total, sum->kinds)
        json_array_append_new(kinds, total_json(total));
    json_t *threads = json_array();
    ARRAY_EACH (thread, sum->threads)
        json_array_append_new(threads, thread_json(thread));
    json_t *losses = json_object();
    for (size_t loss = 0; loss < LOSSES; loss++)
        if (report->losses[loss])
            json_object_set_new(losses, LOSS_DESCRIPTIONS[loss].key, json_count(report->losses[loss]));
    print_json(out,
               json_pack("{s:i, s:s, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:o}", "schema", 1, "stream", stream->name,
                         "frames", json_count(sum->frames), "first_frame", json_count(sum->numbers.first), "last_frame",
                         json_count(sum->numbers.last), "frames_without_detail", json_count(sum->frames_without_detail),
                         "total_ns", (json_int_t)sum->total_ns, "totals", totals, "kinds", kinds, "threads", threads,
                         "losses", losses));
}
