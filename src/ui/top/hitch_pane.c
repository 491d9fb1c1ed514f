#include "ui/top/hitch_pane.h"

#include <inttypes.h>

#include "ui/text/marks_text.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"
#include "ui/text/trace_text.h"

/* On a narrower screen, rows drop their optional columns to make room for the cause. */
enum { WIDE_COLUMNS = 70 };
enum { PROSE_INDENT = 3, LEAST_ROWS_TO_WRAP = 5 };

/* A shorter stall would only flash by, and is soon listed as a hitch. */
static const int64_t LEAST_STALL_SHOWN_NS = SECOND;

/* The arguments and the output of one draw of the pane. */
struct drawing {
    struct hitch_pane *hitch_pane;
    const struct live_state *state;
    const struct report *report;
    const struct stream_report *stream;
    struct text_block block;
    int height;
    bool has_focus;
};

void draw_heading(const char *const *titles, int count, int current, bool has_focus, int row) {
    struct text_block block;
    text_block_open(&block);
    print(&block.printer, FAINT, "─");
    for (int index = 0; index < count; index++) {
        bool is_marked = index == current && count > 1;
        print(&block.printer,
              index != current ? FAINT
              : has_focus      ? STRONG
                               : PLAIN,
              "%s%s%s", is_marked ? "[" : " ", titles[index], is_marked ? "]" : " ");
        print(&block.printer, FAINT, "─");
    }
    for (int column = 0; column < terminal_width(); column++)
        print(&block.printer, FAINT, "─");
    end_line(&block.printer);
    text_block_paint(&block, (struct rows){row, 1});
}

const struct stall *current_stall(const struct report *report, const struct stream_report *stream) {
    ARRAY_EACH (stall, report->stalls)
        if (stream && stall->stream == stream->id && !stall->ended)
            return stall;
    return NULL;
}

static void print_note(const struct drawing *drawing, const char *note) {
    print(&drawing->block.printer, FAINT, " %s", note);
    end_line(&drawing->block.printer);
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

/* Lists are newest first. Unless the first row is selected, the selection follows its item as others are added. */
static void fit_to_newest(struct drawing *drawing, int count, int added) {
    struct list *list = &drawing->hitch_pane->list;
    if (list->selected) {
        list->selected += added;
        list->first += list->first ? added : 0;
    }
    list_fit(list, count, drawing->height);
}

/* A sentence ends with its function, so it is wrapped wherever there is room. */
static void wrap_causes_at(struct drawing *drawing, int column) {
    if (drawing->height >= LEAST_ROWS_TO_WRAP)
        drawing->block.indent = terminal_width() >= WIDE_COLUMNS ? column + 2 : PROSE_INDENT;
}

static void print_hitches(struct drawing *drawing) {
    struct hitch_pane *hitch_pane = drawing->hitch_pane;
    const struct live_state *state = drawing->state;
    const struct printer *printer = &drawing->block.printer;
    const struct recent_hitch *hitches[RECENT_HITCHES];
    int count = 0;
    int added = 0;
    for (uint64_t number = state->hitch_count;
         drawing->stream && number && state->hitch_count - number < RECENT_HITCHES; number--) {
        hitches[count] = &state->hitches[(number - 1) % RECENT_HITCHES];
        if (hitches[count]->stream == drawing->stream->id) {
            added += number > hitch_pane->seen;
            count++;
        }
    }
    hitch_pane->seen = state->hitch_count;
    fit_to_newest(drawing, count, added);
    if (!count)
        print_note(drawing, "No hitch so far.");
    int clock_width = count ? (int)strlen(clock_words(hitches[0]->frame.end_ns - drawing->report->start_ns).text) : 0;
    wrap_causes_at(drawing, clock_width + 12);
    for (int index = hitch_pane->list.first; index < count && list_shows(&hitch_pane->list, index); index++) {
        const struct hitch *frame = &hitches[index]->frame;
        if (index == hitch_pane->list.selected) {
            hitch_pane->chosen = *hitches[index];
            hitch_pane->has_chosen = true;
        }
        list_begin_row(&drawing->block, drawing->has_focus && index == hitch_pane->list.selected);
        if (terminal_width() >= WIDE_COLUMNS)
            print(printer, FAINT, "%*s ", clock_width, clock_words(frame->end_ns - drawing->report->start_ns).text);
        print(printer, style_of(frame), "%8s  ", duration_words(frame->end_ns - frame->start_ns).text);
        print_cause(printer, &hitches[index]->cause);
        end_line(printer);
    }
}

static void print_causes(struct drawing *drawing) {
    struct hitch_pane *hitch_pane = drawing->hitch_pane;
    const struct printer *printer = &drawing->block.printer;
    group_array groups = {0};
    for (size_t index = 0; drawing->stream && index < drawing->stream->groups.count; index++)
        ARRAY_PUSH(groups, drawing->stream->groups.items[index]);
    groups_sort(&groups);
    list_fit(&hitch_pane->list, (int)groups.count, drawing->height);
    wrap_causes_at(drawing, 23);
    if (!groups.count)
        print_note(drawing, "No hitch so far.");
    for (int index = hitch_pane->list.first; groups.items && list_shows(&hitch_pane->list, index); index++) {
        const struct group *group = &groups.items[index];
        if (index == hitch_pane->list.selected) {
            hitch_pane->chosen = (struct recent_hitch){.frame.number = group->worst_frame, .cause = group->cause};
            hitch_pane->has_chosen = true;
        }
        list_begin_row(&drawing->block, drawing->has_focus && index == hitch_pane->list.selected);
        print(printer, WARNING, "%8s lost ", duration_words(group->lost_ns).text);
        if (terminal_width() >= WIDE_COLUMNS)
            print(printer, FAINT, "%5s× ", count_words(group->frames).text);
        print(printer, PLAIN, " ");
        print_group(printer, group);
        end_line(printer);
    }
    ARRAY_FREE(groups);
}

static void print_lines(struct drawing *drawing) {
    struct hitch_pane *hitch_pane = drawing->hitch_pane;
    const struct live_state *state = drawing->state;
    int count = (int)min_ns((int64_t)state->line_count, RECENT_LINES);
    fit_to_newest(drawing, count, (int)min_ns((int64_t)(state->line_count - hitch_pane->seen), RECENT_LINES));
    hitch_pane->seen = state->line_count;
    if (!count)
        print_note(drawing, "No trace line so far. They come a few seconds after they are recorded.");
    for (int index = hitch_pane->list.first; list_shows(&hitch_pane->list, index); index++) {
        list_begin_row(&drawing->block, drawing->has_focus && index == hitch_pane->list.selected);
        print_trace_line(&drawing->block.printer,
                         &state->lines[(state->line_count - 1 - (uint64_t)index) % RECENT_LINES],
                         drawing->report->start_ns);
    }
}

static void print_mark_list(struct drawing *drawing) {
    struct hitch_pane *hitch_pane = drawing->hitch_pane;
    const struct printer *printer = &drawing->block.printer;
    const struct report *report = drawing->report;
    const struct marks *marks = &report->marks;
    int count = (int)marks->latest.count;
    fit_to_newest(drawing, count, (int)min_ns((int64_t)(marks->count - hitch_pane->seen), count));
    hitch_pane->seen = marks->count;
    if (!count)
        print_note(drawing, "No mark so far. Press m when you see a stutter.");
    wrap_causes_at(drawing, 6);
    for (int index = hitch_pane->list.first; list_shows(&hitch_pane->list, index); index++) {
        const struct mark *mark = &marks->latest.items[count - 1 - index];
        list_begin_row(&drawing->block, drawing->has_focus && index == hitch_pane->list.selected);
        print(printer, FAINT, "%s  ", clock_words(mark->time_ns - report->start_ns).text);
        if (mark->note)
            print(printer, STRONG, "%s: ", mark->note);
        if (report->whole || marks->settled_ns >= mark->time_ns)
            print_mark_answer(printer, report, mark);
        else
            print(printer, FAINT, "Its frames are being judged.");
        end_line(printer);
    }
}

static void print_chosen(struct drawing *drawing) {
    const struct printer *printer = &drawing->block.printer;
    const struct hitch *frame = &drawing->hitch_pane->chosen.frame;
    const struct cause *cause = &drawing->hitch_pane->chosen.cause;
    if (frame->end_ns) {
        print(printer, STRONG, " %s %" PRIu64, frame->cycle.period_ns ? "Cycle" : "Frame", frame->number);
        print(printer, PLAIN, ", at %s: ", clock_words(frame->end_ns - drawing->report->start_ns).text);
        print(printer, style_of(frame), "%s", frame_class_name(frame->class));
        print(printer, PLAIN, ", %s", duration_words(frame->end_ns - frame->start_ns).text);
        if (frame->expected_ns)
            print(printer, PLAIN, " instead of %s", duration_words(frame->expected_ns).text);
        end_line(printer);
    }
    print(printer, PLAIN, " ");
    print_cause(printer, cause);
    end_line(printer);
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
    print_note(drawing, cause_advice(cause));
}

/* Shows a stall that is still going on, and so is not yet a hitch. Returns the number of rows used. */
static int draw_stall(const struct drawing *drawing, struct rows rows) {
    const struct stall *stall = current_stall(drawing->report, drawing->stream);
    if (!stall || stall->end_ns - stall->start_ns < LEAST_STALL_SHOWN_NS || drawing->hitch_pane->tab != TAB_HITCHES ||
        drawing->hitch_pane->is_open)
        return 0;
    struct stall now = *stall;
    now.dump_ns = stall->end_ns;
    struct text_block block;
    text_block_open(&block);
    block.indent = PROSE_INDENT;
    print_stall(&block.printer, drawing->stream, &now);
    return (int)min_ns(text_block_paint(&block, rows) + 1, rows.count);
}

void hitch_pane_draw(struct hitch_pane *hitch_pane, const struct live_state *state, const struct report *report,
                     const struct stream_report *stream, struct rows rows, bool has_focus) {
    static const char *const TITLES[TABS] = {"Hitches", "Causes", "Lines", "Marks"};
    static void (*const PRINTERS[TABS])(struct drawing *) = {print_hitches, print_causes, print_lines, print_mark_list};
    struct drawing drawing = {hitch_pane, state, report, stream, .has_focus = has_focus};
    draw_heading(TITLES, TABS, (int)hitch_pane->tab, has_focus, rows.top);
    int taken = 1 + draw_stall(&drawing, (struct rows){rows.top + 1, rows.count - 1});
    drawing.height = rows.count - taken;
    text_block_open(&drawing.block);
    hitch_pane->has_chosen = hitch_pane->is_open;
    if (hitch_pane->is_open) {
        drawing.block.indent = PROSE_INDENT;
        drawing.block.skipped = hitch_pane->scroll;
        print_chosen(&drawing);
    } else if (drawing.height > 0) {
        PRINTERS[hitch_pane->tab](&drawing);
    }
    hitch_pane->hidden_rows = (int)max_ns(
        text_block_paint(&drawing.block, (struct rows){rows.top + taken, drawing.height}) - drawing.height, 0);
}

void hitch_pane_press(struct hitch_pane *hitch_pane, int key) {
    if (hitch_pane->is_open) {
        hitch_pane->scroll =
            (int)clamp_ns(hitch_pane->scroll + key_step(key, hitch_pane->list.height), 0, hitch_pane->hidden_rows);
        hitch_pane->is_open = key != ESCAPE_KEY && key != '\n' && key != LEFT_KEY && key != ERASE_KEY;
    } else if (key == '\n') {
        hitch_pane->is_open = hitch_pane->has_chosen;
        hitch_pane->scroll = 0;
    } else if (key == LEFT_KEY || key == RIGHT_KEY || key == 'h' || key == 'l') {
        *hitch_pane =
            (struct hitch_pane){.tab = (hitch_pane->tab + (key == LEFT_KEY || key == 'h' ? TABS - 1 : 1)) % TABS};
    } else {
        list_move(&hitch_pane->list, key);
    }
}

const char *const *hitch_pane_keys(const struct hitch_pane *hitch_pane) {
    static const char *const OPEN[] = {"Esc", "back", "↑↓", "scroll", NULL};
    static const char *const CLOSED[] = {"Enter", "stack", "←→", "view", NULL};
    return hitch_pane->is_open ? OPEN : hitch_pane->has_chosen ? CLOSED : CLOSED + 2;
}
