#include "ui/text/cause_table.h"

#include <inttypes.h>

#include "base/units.h"
#include "ui/text/fixes.h"
#include "ui/text/sentence.h"

enum { SENTENCE_COLUMN = 30 }; /* but for the width of `when` */

struct row {
    const struct group *group;
    const struct hitch_sum *hitches;
};

typedef ARRAY(struct row) row_array;

struct table {
    const struct printer *printer;
    const struct report *report;
    int when_width;
    bool has_advice;
};

static void format_time(char *text, size_t size, int64_t ns, bool as_clock) {
    int seconds = (int)min_ns(ns / SECOND, INT32_MAX);
    if (!as_clock)
        snprintf(text, size, "%.1f", to_seconds(ns));
    else if (seconds < 3600)
        snprintf(text, size, "%d:%02d", seconds / 60, seconds % 60);
    else
        snprintf(text, size, "%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

struct words when_words(const struct report *report, const struct hitch_sum *hitches) {
    bool as_clock = report->end_ns - report->start_ns >= 100 * SECOND;
    char first[20], last[20];
    format_time(first, sizeof first, max_ns(hitches->first_ns - report->start_ns, 0), as_clock);
    format_time(last, sizeof last, max_ns(hitches->last_ns - report->start_ns, 0), as_clock);
    bool is_span = hitches->frames > 1 && strcmp(first, last) != 0;
    struct words words;
    snprintf(words.text, sizeof words.text, "%s%s%s%s", first, is_span ? "-" : "", is_span ? last : "",
             as_clock ? "" : " s");
    return words;
}

static int by_loss(const void *a, const void *b) {
    const struct row *first = a, *second = b;
    int order = COMPARE(second->hitches->lost_ns, first->hitches->lost_ns);
    return order ? order : COMPARE(first->group, second->group);
}

static void print_row(const struct table *table, const struct row *row) {
    const struct printer *printer = table->printer;
    char worst[24];
    snprintf(worst, sizeof worst, "#%" PRIu64, row->hitches->worst_frame);
    print(printer, STRONG, "%9s", duration_words(row->hitches->lost_ns).text);
    print(printer, PLAIN, "  %6s", count_words(row->hitches->frames).text);
    print(printer, FAINT, "  %7s  %*s  ", worst, table->when_width, when_words(table->report, row->hitches).text);
    print_group(printer, row->group);
    end_line(printer);
    /* A cause that has two rows gets these lines once. */
    if (!table->has_advice || !group_can_be_fixed(row->group) ||
        (row->group->play.frames && row->hitches != &row->group->play))
        return;
    print(printer, FAINT, "%*sIf fixed: ", SENTENCE_COLUMN + table->when_width, "");
    print_gain(printer, FAINT, &row->group->if_fixed, row->group->cause.in_cycle, false);
    end_line(printer);
    print_advice_line(printer, advice_for_cause(&row->group->cause), SENTENCE_COLUMN + table->when_width);
}

static struct hitch_sum sum_from(const row_array *rows, size_t first) {
    struct hitch_sum sum = {0};
    for (size_t index = first; index < rows->count; index++) {
        sum.frames += rows->items[index].hitches->frames;
        sum.lost_ns = min_ns(sum.lost_ns + rows->items[index].hitches->lost_ns, TIME_MAX);
    }
    return sum;
}

static size_t rows_shown(const row_array *rows, size_t most) {
    return rows->count > most + 1 ? most : rows->count;
}

static void print_rows(const struct table *table, const row_array *rows, size_t shown) {
    for (size_t index = 0; index < shown; index++)
        print_row(table, &rows->items[index]);
    struct hitch_sum rest = sum_from(rows, shown);
    if (!rest.frames)
        return;
    print(table->printer, FAINT, "%9s  %6s  %*s  %zu other causes; judder report --all lists them",
          duration_words(rest.lost_ns).text, count_words(rest.frames).text, 9 + table->when_width, "",
          rows->count - shown);
    end_line(table->printer);
}

static void widen_for(struct table *table, const row_array *rows, size_t shown) {
    for (size_t index = 0; index < shown; index++)
        table->when_width =
            (int)max_ns(table->when_width, text_width(when_words(table->report, rows->items[index].hitches).text));
}

void print_cause_table(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                       size_t most) {
    row_array play = {0}, loading = {0};
    ARRAY_EACH (group, stream->groups) {
        if (group->play.frames)
            ARRAY_PUSH(play, (struct row){group, &group->play});
        if (group->loading.frames)
            ARRAY_PUSH(loading, (struct row){group, &group->loading});
    }
    ARRAY_SORT(loading, by_loss);
    struct table table = {printer, report, (int)strlen("when"), most >= MAX_GROUPS};
    size_t shown_in_play = rows_shown(&play, loading.count && most > 2 ? most - 2 : most);
    size_t shown_in_loading = rows_shown(&loading, shown_in_play + 2 < most ? most - shown_in_play - 1 : 1);
    widen_for(&table, &play, shown_in_play);
    widen_for(&table, &loading, shown_in_loading);
    end_line(printer);
    print(printer, FAINT, "%9s  %6s  %7s  %*s  %s", "lost", stream_has_cycles(stream) ? "cycles" : "frames", "worst",
          table.when_width, "when", "cause");
    end_line(printer);
    print_rows(&table, &play, shown_in_play);
    if (loading.count) {
        print(printer, PLAIN, "While loading, %s in all ", duration_words(sum_from(&loading, 0).lost_ns).text);
        print(printer, PLAIN,
              "(play lost %s):", play.count ? duration_words(sum_from(&play, 0).lost_ns).text : "nothing");
        end_line(printer);
        print_rows(&table, &loading, shown_in_loading);
    }
    ARRAY_FREE(play);
    ARRAY_FREE(loading);
}
