#include "ui/top/view.h"

#include <sys/wait.h>

#include "ui/text/cycles_text.h"
#include "ui/text/gpu_text.h"
#include "ui/top/graph.h"

/* The recorder writes at least once a second. */
static const int64_t LONG_SILENCE_NS = 5 * SECOND;

enum { WIDE_COLUMNS = 70, ROOMY_ROWS = 20, LEAST_PANE_ROWS = 3 };

const struct stream_report *view_stream(const struct view *view, const struct report *report) {
    ARRAY_EACH (stream, report->streams)
        if ((*stream)->id == view->stream)
            return *stream;
    const struct stream_report *leader = report_leading_stream(report);
    return leader || !report->streams.count ? leader : ARRAY_LAST(report->streams);
}

static void print_status(const struct printer *printer, const struct view *view, const struct report *report,
                         const struct stream_report *stream) {
    const struct stall *stall = current_stall(report, stream);
    int status = (int)report->wait_status;
    if (report->whole && WIFSIGNALED(status))
        print(printer, BAD, "■ ended by signal %d", WTERMSIG(status));
    else if (report->whole && WEXITSTATUS(status))
        print(printer, WARNING, "■ ended with status %d", WEXITSTATUS(status));
    else if (report->whole)
        print(printer, STRONG, "■ ended");
    else if (!view->has_caught_up)
        print(printer, WARNING, "reading…");
    else if (view->silent_ns >= LONG_SILENCE_NS)
        print(printer, BAD, "■ no news for %s", duration_words(view->silent_ns).text);
    else if (stall && stream && !stream->ended && stall->may_be_rest)
        print(printer, WARNING, "● no cycle for %s", duration_words(stall->end_ns - stall->start_ns).text);
    else if (stall && stream && !stream->ended)
        print(printer, BAD, "● stalled for %s", duration_words(stall->end_ns - stall->start_ns).text);
    else
        print(printer, GOOD, "● live");
}

static void print_screen(const struct printer *printer, const struct screen *screen) {
    if (screen->display.refresh_hz > 0)
        print(printer, PLAIN, " on %.1f Hz", screen->display.refresh_hz);
    if (screen->held.count)
        print(printer, BAD, ", %s", counted_words(screen->held.count, "holdup").text);
    if (screen->repeated)
        print(printer, PLAIN, ", %s repeated", share_words(screen->repeated, screen->refreshes).text);
    if (screen->discarded)
        print(printer, PLAIN, ", %s discarded", share_words(screen->discarded, screen->shown + screen->discarded).text);
}

static void print_title(const struct printer *printer, const struct view *view, const struct report *report,
                        const struct stream_report *stream) {
    print(printer, PLAIN, " ");
    print_status(printer, view, report, stream);
    print(printer, STRONG, "  %s", stream ? stream->name : report->run.command);
    if (stream && stream->ended && !report->whole)
        print(printer, WARNING, " (closed)");
    if (stream && stream->rate.pacing == PACING_FIXED)
        print(printer, PLAIN, "  %.1f Hz", stream->rate.refresh_hz);
    else if (stream && stream->rate.pacing == PACING_FREE)
        print(printer, PLAIN, "  free pacing");
    if (stream)
        print_screen(printer, &stream->screen);
    print(printer, FAINT, "  %s", duration_words(max_ns(report->end_ns - report->start_ns, 0)).text);
    if (stream)
        print(printer, FAINT, " · %s · pid %u", source_name(stream->source), stream->pid);
    uint64_t losses = 0;
    for (enum loss loss = 0; loss < LOSSES; loss++)
        losses = add_bytes(losses, report->losses[loss]);
    if (losses)
        print(printer, WARNING, " · %s lost", counted_words(losses, "record").text);
    uint32_t conditions = report->end_ns - report->machine.active_until_ns < SECOND ? report->machine.active : 0;
    for (enum condition condition = 0; condition < CONDITIONS && !report->whole; condition++)
        if (conditions >> condition & 1)
            print(printer, WARNING, " · %s", condition_words(condition)->key);
    if (stream && terminal_width() >= WIDE_COLUMNS)
        print_gpu_brief(printer, stream);
    print(printer, FAINT, " · %s", base_name(view->path));
    end_line(printer);
}

static void print_share(const struct printer *printer, uint64_t late, uint64_t timed) {
    enum style style = !late ? GOOD : (double)late * 100 > (double)timed ? BAD : WARNING;
    print(printer, timed ? style : FAINT, "%s", timed ? share_words(late, timed).text : "-");
}

static void print_figures(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream, const struct chart *chart) {
    const struct totals *totals = &stream->totals;
    bool is_wide = terminal_width() >= WIDE_COLUMNS;
    const char *gap = is_wide ? "   " : "  ";
    double fps = stream->ended || !chart         ? totals_average_fps(totals)
                 : current_stall(report, stream) ? 0
                                                 : chart_fps(chart);
    print(printer, STRONG, " %.1f", fps);
    print(printer, FAINT, " fps%slate ", gap);
    print_share(printer, totals->late_frames, totals->timed_frames);
    if (is_wide)
        print(printer, FAINT, " of %s", count_words(totals->timed_frames).text);
    if (is_wide && chart && !stream->ended && report->end_ns - report->start_ns > 60 * SECOND) {
        struct strip strip;
        uint64_t late = 0;
        uint64_t timed = 0;
        chart_read(chart, ZOOM_SECONDS, report->end_ns, &strip);
        for (int age = 0; age < 60; age++) {
            late += strip_column(&strip, age)->late_frames;
            timed += strip_column(&strip, age)->timed_frames;
        }
        print(printer, FAINT, ", last minute ");
        print_share(printer, late, timed);
    }
    uint64_t freezes = totals->freezes + totals->gaps;
    print(printer, FAINT, "%sfreezes ", gap);
    print(printer, freezes ? BAD : GOOD, "%s", count_words(freezes).text);
    const struct distribution *intervals = &totals->distributions[MEASURE_INTERVAL];
    const char *const names[] = {"p99", "worst", "median"};
    const double times_ns[] = {distribution_percentile_ns(intervals, 99), (double)intervals->max_ns,
                               distribution_percentile_ns(intervals, 50)};
    for (int index = 0; intervals->count && index < (terminal_width() - 48) / 17 && index < 3; index++) {
        print(printer, FAINT, "%s%s ", gap, names[index]);
        print(printer, PLAIN, "%s", duration_words((int64_t)times_ns[index]).text);
    }
    end_line(printer);
}

static void print_cycle_figures(const struct printer *printer, const struct stream_report *stream) {
    const struct totals *totals = &stream->totals;
    const struct distribution *wakes = &totals->cycles.distributions[CYCLE_WAKE];
    print(printer, STRONG, " %s", count_words(totals->frames).text);
    print(printer, FAINT, " cycles  late ");
    print_share(printer, totals->late_frames, totals->timed_frames);
    if (totals->timed_frames) {
        print(printer, FAINT, "  least slack ");
        print(printer, PLAIN, "%s", fine_duration_words((int64_t)cycle_slack_percentile_ns(&totals->cycles, 0)).text);
    }
    if (wakes->count && terminal_width() >= WIDE_COLUMNS) {
        print(printer, FAINT, "  worst wake-up ");
        print(printer, PLAIN, "%s", fine_duration_words(wakes->max_ns).text);
    }
    uint64_t overruns = totals_overruns(totals);
    print(printer, FAINT, jd_stream_kind_of(stream->source) == JD_STREAM_SOUND ? "  dropouts " : "  overruns ");
    print(printer, overruns ? BAD : GOOD, "%s", count_words(overruns).text);
    end_line(printer);
}

/* A hint that would not fit whole is left out. */
static void print_keys(const struct printer *printer, const char *const *pairs, int *room) {
    for (; *pairs; pairs += 2) {
        int width = 3 + (int)strlen(pairs[1]);
        for (const char *byte = pairs[0]; *byte; byte++)
            width += (*byte & 0xC0) != 0x80;
        if (width > *room + 1)
            continue;
        *room -= width;
        print(printer, STRONG, " %s", pairs[0]);
        print(printer, FAINT, " %s%s", pairs[1], *room < 0 ? "" : " ");
    }
}

static void draw_footer(const struct view *view, const struct report *report) {
    struct text_block block;
    text_block_open(&block);
    int room = terminal_width();
    bool is_busy = view->hitch_pane.is_open || view->flags_pane.is_editing;
    if (view->mark_failure.text[0]) {
        print(&block.printer, WARNING, " No mark was set: %s", view->mark_failure.text);
        room = 0;
    }
    if (!view->flags_pane.is_editing)
        print_keys(&block.printer, (const char *[]){"q", "quit", NULL}, &room);
    if (!is_busy && flags_pane_count(&view->flags_pane))
        print_keys(&block.printer, (const char *[]){"Tab", view->flags_have_focus ? "hitches" : "traces", NULL}, &room);
    print_keys(&block.printer,
               view->flags_have_focus ? flags_pane_keys(&view->flags_pane) : hitch_pane_keys(&view->hitch_pane), &room);
    if (!is_busy)
        print_keys(&block.printer, (const char *[]){"z Z", "zoom", NULL}, &room);
    if (!is_busy && !report->whole)
        print_keys(&block.printer, (const char *[]){"m", "mark", NULL}, &room);
    if (!is_busy && report->streams.count > 1)
        print_keys(&block.printer, (const char *[]){"s", "next stream", NULL}, &room);
    end_line(&block.printer);
    text_block_paint(&block, (struct rows){terminal_height() - 1, 1});
}

/* Where there is no room for both panes, the one with the focus has it all. */
static void draw_panes(struct view *view, const struct live_state *state, const struct report *report,
                       const struct stream_report *stream, struct rows rows) {
    int flag_count = view->hitch_pane.is_open ? 0 : flags_pane_count(&view->flags_pane);
    view->flags_have_focus &= flag_count > 0;
    view->flags_pane.is_editing &= flag_count > 0;
    int lower =
        flag_count ? (int)min_ns(1 + flag_count, view->flags_have_focus ? rows.count * 3 / 5 : rows.count / 3) : 0;
    if (lower < LEAST_PANE_ROWS || rows.count - lower < LEAST_PANE_ROWS)
        lower = view->flags_have_focus ? rows.count : 0;
    int upper = rows.count - lower;
    if (upper > 0)
        hitch_pane_draw(&view->hitch_pane, state, report, stream, (struct rows){rows.top, upper},
                        !view->flags_have_focus);
    if (lower > 0) {
        draw_heading((const char *[]){"Traces and tweaks"}, 1, 0, view->flags_have_focus, rows.top + upper);
        flags_pane_draw(&view->flags_pane, (struct rows){rows.top + upper + 1, lower - 1}, view->flags_have_focus);
    }
}

void view_draw(struct view *view, struct live_state *state) {
    const struct report *report = analysis_so_far(state->analysis);
    const struct stream_report *stream = view_stream(view, report);
    const struct live_stream *live = stream ? live_state_stream(state, stream->id) : NULL;
    int height = terminal_height();
    terminal_begin();
    struct text_block block;
    text_block_open(&block);
    print_title(&block.printer, view, report, stream);
    if (stream && stream_has_cycles(stream))
        print_cycle_figures(&block.printer, stream);
    else if (stream)
        print_figures(&block.printer, report, stream, live ? &live->chart : NULL);
    else
        print(&block.printer, FAINT, " No frame has been presented%s.", report->whole ? "" : " yet");
    text_block_paint(&block, (struct rows){0, 2});

    int top = height >= ROOMY_ROWS ? 3 : 2;
    int graph_rows = (int)min_ns((height - top - 1) * 2 / 5, 16);
    graph_rows = graph_rows < 3 || !live || (view->hitch_pane.is_open && height < 2 * ROOMY_ROWS) ? 0 : graph_rows;
    if (graph_rows) {
        int64_t now_ns = stream->ended ? live->last_ns : report->end_ns;
        draw_graph(&live->chart, frame_noun(stream), view->zoom, now_ns, (struct rows){top, graph_rows});
    }
    top += graph_rows;
    draw_panes(view, state, report, stream, (struct rows){top, height - top - 1});
    if (height > 2)
        draw_footer(view, report);
    terminal_end();
}

static void choose_next_stream(struct view *view, const struct live_state *state) {
    const struct report *report = analysis_so_far(state->analysis);
    const struct stream_report *current = view_stream(view, report);
    size_t count = report->streams.count;
    size_t place = 0;
    while (place < count && report->streams.items[place] != current)
        place++;
    for (size_t step = count; step; step--)
        if (live_state_stream(state, report->streams.items[(place + step) % count]->id))
            view->stream = report->streams.items[(place + step) % count]->id;
    view->hitch_pane = (struct hitch_pane){.tab = view->hitch_pane.tab};
}

/* The pane of marks then shows the answer as it comes. */
static void set_mark(struct view *view) {
    if (view->send_mark(view->path, &view->mark_failure))
        view->hitch_pane = (struct hitch_pane){.tab = TAB_MARKS};
}

bool view_press(struct view *view, struct live_state *state, int key) {
    bool is_editing = view->flags_pane.is_editing;
    if (key == HANG_UP_KEY || (key == 'q' && !is_editing))
        return false;
    view->mark_failure.text[0] = '\0';
    if (!is_editing && key == '\t' && !view->hitch_pane.is_open)
        view->flags_have_focus = !view->flags_have_focus;
    else if (!is_editing && (key == 'z' || key == 'Z'))
        view->zoom = (int)clamp_ns(view->zoom + (key == 'z' ? -1 : 1), 0, ZOOMS - 1);
    else if (!is_editing && key == 's')
        choose_next_stream(view, state);
    else if (!is_editing && key == 'm')
        set_mark(view);
    else if (view->flags_have_focus)
        flags_pane_press(&view->flags_pane, key);
    else
        hitch_pane_press(&view->hitch_pane, key);
    return true;
}
