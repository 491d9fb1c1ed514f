#include "ui/top/findings.h"

#include <inttypes.h>

#include "ui/text/sentence.h"
#include "ui/text/text.h"
#include "ui/text/trace_text.h"

/* Below this, a row leaves out all that it can, to make room for the cause. */
enum { WIDE_COLUMNS = 70 };
enum { PROSE_INDENT = 3, LEAST_ROWS_TO_WRAP = 5 };

/* A shorter stall would only flash by, and is soon listed as a hitch. */
static const int64_t LEAST_STALL_SHOWN_NS = SECOND;

struct pane {
    struct findings *findings;
    const struct watch *watch;
    const struct report *report;
    const struct stream_report *stream;
    struct sheet sheet;
    int height;
    bool has_focus;
};

void draw_heading(const char *const *titles, int count, int current, bool has_focus, int row) {
    struct sheet sheet;
    sheet_open(&sheet);
    print(&sheet.printer, FAINT, "─");
    for (int index = 0; index < count; index++) {
        bool is_marked = index == current && count > 1;
        print(&sheet.printer,
              index != current ? FAINT
              : has_focus      ? STRONG
                               : PLAIN,
              "%s%s%s", is_marked ? "[" : " ", titles[index], is_marked ? "]" : " ");
        print(&sheet.printer, FAINT, "─");
    }
    for (int column = 0; column < terminal_width(); column++)
        print(&sheet.printer, FAINT, "─");
    end_line(&sheet.printer);
    sheet_paint(&sheet, (struct rows){row, 1});
}

const struct stall *current_stall(const struct report *report, const struct stream_report *stream) {
    ARRAY_EACH (stall, report->stalls)
        if (stream && stall->stream == stream->id && !stall->ended)
            return stall;
    return NULL;
}

static void print_note(const struct pane *pane, const char *note) {
    print(&pane->sheet.printer, FAINT, " %s", note);
    end_line(&pane->sheet.printer);
}

static enum style style_of(const struct hitch *frame) {
    return frame->class == FRAME_LATE ? WARNING : frame->class == FRAME_HANDOVER ? PLAIN : BAD;
}

static struct words clock_words(int64_t ns) {
    struct words words;
    int64_t seconds = max_ns(ns, 0) / SECOND;
    if (seconds < 3600)
        snprintf(words.text, sizeof words.text, "%d:%02d", (int)(seconds / 60), (int)(seconds % 60));
    else
        snprintf(words.text, sizeof words.text, "%" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60),
                 (int)(seconds % 60));
    return words;
}

/* Newest first. A selection that has left the top stays with its item as more come. */
static void fit_to_newest(struct pane *pane, int count, int fresh) {
    struct list *list = &pane->findings->list;
    if (list->selected) {
        list->selected += fresh;
        list->first += list->first ? fresh : 0;
    }
    list_fit(list, count, pane->height);
}

/* A sentence ends with its function, so it is wrapped wherever there is room. */
static void wrap_causes_at(struct pane *pane, int column) {
    if (pane->height >= LEAST_ROWS_TO_WRAP)
        pane->sheet.indent = terminal_width() >= WIDE_COLUMNS ? column + 2 : PROSE_INDENT;
}

static void print_hitches(struct pane *pane) {
    struct findings *findings = pane->findings;
    const struct watch *watch = pane->watch;
    const struct printer *printer = &pane->sheet.printer;
    const struct watched_hitch *hitches[WATCH_HITCHES];
    int count = 0;
    int fresh = 0;
    for (uint64_t number = watch->hitch_count; pane->stream && number && watch->hitch_count - number < WATCH_HITCHES;
         number--) {
        hitches[count] = &watch->hitches[(number - 1) % WATCH_HITCHES];
        if (hitches[count]->stream == pane->stream->id) {
            fresh += number > findings->seen;
            count++;
        }
    }
    findings->seen = watch->hitch_count;
    fit_to_newest(pane, count, fresh);
    if (!count)
        print_note(pane, "No hitch so far.");
    int clock_width = count ? (int)strlen(clock_words(hitches[0]->frame.end_ns - pane->report->start_ns).text) : 0;
    wrap_causes_at(pane, clock_width + 12);
    for (int index = findings->list.first; index < count && list_shows(&findings->list, index); index++) {
        const struct hitch *frame = &hitches[index]->frame;
        if (index == findings->list.selected) {
            findings->chosen = *hitches[index];
            findings->has_chosen = true;
        }
        list_begin_row(&pane->sheet, pane->has_focus && index == findings->list.selected);
        if (terminal_width() >= WIDE_COLUMNS)
            print(printer, FAINT, "%*s ", clock_width, clock_words(frame->end_ns - pane->report->start_ns).text);
        print(printer, style_of(frame), "%8s  ", duration_words(frame->end_ns - frame->start_ns).text);
        print_cause(printer, &hitches[index]->cause);
        end_line(printer);
    }
}

static void print_causes(struct pane *pane) {
    struct findings *findings = pane->findings;
    const struct printer *printer = &pane->sheet.printer;
    group_array groups = {0};
    for (size_t index = 0; pane->stream && index < pane->stream->groups.count; index++)
        ARRAY_PUSH(groups, pane->stream->groups.items[index]);
    groups_sort(&groups);
    list_fit(&findings->list, (int)groups.count, pane->height);
    wrap_causes_at(pane, 23);
    if (!groups.count)
        print_note(pane, "No hitch so far.");
    for (int index = findings->list.first; groups.items && list_shows(&findings->list, index); index++) {
        const struct group *group = &groups.items[index];
        if (index == findings->list.selected) {
            findings->chosen = (struct watched_hitch){.frame.number = group->worst_frame, .cause = group->cause};
            findings->has_chosen = true;
        }
        list_begin_row(&pane->sheet, pane->has_focus && index == findings->list.selected);
        print(printer, WARNING, "%8s lost ", duration_words(group->lost_ns).text);
        if (terminal_width() >= WIDE_COLUMNS)
            print(printer, FAINT, "%5s× ", count_words(group->frames).text);
        print(printer, PLAIN, " ");
        print_cause(printer, &group->cause);
        end_line(printer);
    }
    ARRAY_FREE(groups);
}

static void print_lines(struct pane *pane) {
    struct findings *findings = pane->findings;
    const struct watch *watch = pane->watch;
    int count = (int)min_ns((int64_t)watch->line_count, WATCH_LINES);
    fit_to_newest(pane, count, (int)min_ns((int64_t)(watch->line_count - findings->seen), WATCH_LINES));
    findings->seen = watch->line_count;
    if (!count)
        print_note(pane, "No trace line so far. They come a few seconds after they are recorded.");
    for (int index = findings->list.first; list_shows(&findings->list, index); index++) {
        list_begin_row(&pane->sheet, pane->has_focus && index == findings->list.selected);
        print_trace_line(&pane->sheet.printer, &watch->lines[(watch->line_count - 1 - (uint64_t)index) % WATCH_LINES],
                         pane->report->start_ns);
    }
}

static void print_chosen(struct pane *pane) {
    const struct printer *printer = &pane->sheet.printer;
    const struct hitch *frame = &pane->findings->chosen.frame;
    const struct cause *cause = &pane->findings->chosen.cause;
    if (frame->end_ns) {
        print(printer, STRONG, " Frame %" PRIu64, frame->number);
        print(printer, PLAIN, ", at %s: ", clock_words(frame->end_ns - pane->report->start_ns).text);
        print(printer, style_of(frame), "%s", frame_class_name(frame->class));
        print(printer, PLAIN, ", %s", duration_words(frame->end_ns - frame->start_ns).text);
        if (frame->expected_ns)
            print(printer, PLAIN, " instead of %s", duration_words(frame->expected_ns).text);
        end_line(printer);
    }
    print(printer, PLAIN, " ");
    print_cause(printer, cause);
    end_line(printer);
    if (missing_advice(cause->missing))
        print_note(pane, missing_advice(cause->missing));
    print_whole_stack(printer, cause->stack, 5);
    for (const struct via_step *step = cause->via + cause->via_count; step-- > cause->via;) {
        print(printer, PLAIN, " ");
        print_thread_group(printer, &step->thread_group);
        print(printer, PLAIN, " waited%s", step->stack ? " in" : "");
        end_line(printer);
        print_whole_stack(printer, step->stack, 5);
    }
    print(printer, FAINT, " judder report --frame %" PRIu64 " shows %s path step by step.", frame->number,
          frame->end_ns ? "its" : "the worst one's");
    end_line(printer);
}

/* Until the hang ends it is no hitch, but it is what the user came to see. Returns the rows that it took. */
static int draw_stall(const struct pane *pane, struct rows rows) {
    const struct stall *stall = current_stall(pane->report, pane->stream);
    if (!stall || stall->end_ns - stall->start_ns < LEAST_STALL_SHOWN_NS || pane->findings->tab != TAB_HITCHES ||
        pane->findings->is_open)
        return 0;
    struct stall now = *stall;
    now.dump_ns = stall->end_ns;
    struct sheet sheet;
    sheet_open(&sheet);
    sheet.indent = PROSE_INDENT;
    print_stall(&sheet.printer, pane->stream, &now);
    return (int)min_ns(sheet_paint(&sheet, rows) + 1, rows.count);
}

void findings_draw(struct findings *findings, const struct watch *watch, const struct report *report,
                   const struct stream_report *stream, struct rows rows, bool has_focus) {
    static const char *const TITLES[TABS] = {"Hitches", "Causes", "Lines"};
    static void (*const PRINTERS[TABS])(struct pane *) = {print_hitches, print_causes, print_lines};
    struct pane pane = {findings, watch, report, stream, .has_focus = has_focus};
    draw_heading(TITLES, TABS, (int)findings->tab, has_focus, rows.top);
    int taken = 1 + draw_stall(&pane, (struct rows){rows.top + 1, rows.count - 1});
    pane.height = rows.count - taken;
    sheet_open(&pane.sheet);
    findings->has_chosen = findings->is_open;
    if (findings->is_open) {
        pane.sheet.indent = PROSE_INDENT;
        pane.sheet.skipped = findings->scroll;
        print_chosen(&pane);
    } else if (pane.height > 0) {
        PRINTERS[findings->tab](&pane);
    }
    findings->hidden_rows =
        (int)max_ns(sheet_paint(&pane.sheet, (struct rows){rows.top + taken, pane.height}) - pane.height, 0);
}

void findings_press(struct findings *findings, int key) {
    if (findings->is_open) {
        findings->scroll =
            (int)clamp_ns(findings->scroll + key_step(key, findings->list.height), 0, findings->hidden_rows);
        findings->is_open = key != ESCAPE_KEY && key != '\n' && key != LEFT_KEY && key != ERASE_KEY;
    } else if (key == '\n') {
        findings->is_open = findings->has_chosen;
        findings->scroll = 0;
    } else if (key == LEFT_KEY || key == RIGHT_KEY || key == 'h' || key == 'l') {
        *findings = (struct findings){.tab = (findings->tab + (key == LEFT_KEY || key == 'h' ? TABS - 1 : 1)) % TABS};
    } else {
        list_move(&findings->list, key);
    }
}

const char *const *findings_keys(const struct findings *findings) {
    static const char *const OPEN[] = {"Esc", "back", "↑↓", "scroll", NULL};
    static const char *const CLOSED[] = {"Enter", "stack", "←→", "view", NULL};
    return findings->is_open ? OPEN : findings->has_chosen ? CLOSED : CLOSED + 2;
}
