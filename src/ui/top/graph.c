#include "ui/top/graph.h"

#include "base/units.h"

enum { LABEL_WIDTH = 9, EIGHTHS = 8 };

struct graph {
    struct strip strip;
    int columns, height;
    int64_t row_ns;
    int usual_row; /* the one whose top is the time that a frame should take, or -1 */
};

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* One freeze must not flatten all else, so the scale stops at a few frames, and what is longer gets a mark. The time
 * that a frame should take is a whole number of rows, so that steady frames draw a level line. */
static void choose_scale(struct graph *graph, int64_t usual_ns) {
    enum { LEAST_FRAMES = 2, MOST_FRAMES = 5 };
    int64_t heights_ns[CHART_COLUMNS];
    size_t count = 0;
    for (int age = 0; age < graph->columns; age++)
        if (strip_column(&graph->strip, age)->severity)
            heights_ns[count++] = strip_column(&graph->strip, age)->worst_ns;
    qsort(heights_ns, count, sizeof *heights_ns, by_value);
    int64_t unit_ns = clamp_ns(usual_ns ? usual_ns
                               : count  ? heights_ns[count / 2]
                                        : 10 * MILLISECOND,
                               MICROSECOND, 3600 * SECOND);
    int64_t frames = clamp_ns(count ? (heights_ns[count - 1] + unit_ns / 2) / unit_ns : 0, LEAST_FRAMES, MOST_FRAMES);
    int64_t rows_a_frame = graph->height / frames;
    graph->row_ns = rows_a_frame ? unit_ns / rows_a_frame : unit_ns * ((frames + graph->height - 1) / graph->height);
    graph->usual_row = usual_ns && rows_a_frame ? (int)rows_a_frame - 1 : -1;
}

static void print_cell(const struct printer *printer, const struct graph *graph, int row, int age) {
    static const char *const BLOCKS[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const enum style STYLES[] = {FAINT, FAINT, GOOD, WARNING, BAD};
    const struct column *column = strip_column(&graph->strip, age);
    int64_t height_ns = min_ns(column->worst_ns, graph->row_ns * (graph->height + 1));
    int64_t eighths = max_ns((height_ns * EIGHTHS + graph->row_ns / 2) / graph->row_ns, column->severity > 0);
    int64_t filled = clamp_ns(eighths - (int64_t)row * EIGHTHS, 0, EIGHTHS);
    if (row == graph->height - 1 && eighths > (int64_t)graph->height * EIGHTHS + EIGHTHS / 2)
        print(printer, STYLES[column->severity], "▲");
    else
        print(printer, filled ? STYLES[column->severity] : PLAIN, "%s", BLOCKS[filled]);
}

static void print_axis(const struct printer *printer, const char *noun, int zoom, int columns) {
    char left[64];
    char middle[96];
    if (ZOOM_NS[zoom]) {
        snprintf(left, sizeof left, "%s ago", duration_words(ZOOM_NS[zoom] * columns).text);
        snprintf(middle, sizeof middle, "the longest %s of each %s", noun, duration_words(ZOOM_NS[zoom]).text);
    } else {
        snprintf(left, sizeof left, "%d %ss ago", columns, noun);
        snprintf(middle, sizeof middle, "each %s", noun);
    }
    int room = columns - (int)strlen(left) - (int)strlen("now");
    int length = (int)strlen(middle) + 4 <= room ? (int)strlen(middle) : 0;
    if (room > 0)
        print(printer, FAINT, "%*s%s%*s%.*s%*snow", LABEL_WIDTH, "", left, (room - length) / 2, "", length, middle,
              room - length - (room - length) / 2, "");
    end_line(printer);
}

void draw_graph(const struct chart *chart, const char *noun, int zoom, int64_t now_ns, struct rows rows) {
    struct graph graph = {.columns = (int)min_ns(terminal_width() - LABEL_WIDTH - 1, CHART_COLUMNS),
                          .height = rows.count - 1};
    if (graph.columns < 1 || graph.height < 1)
        return;
    chart_read(chart, zoom, now_ns, &graph.strip);
    choose_scale(&graph, chart->usual_ns);
    struct text_block block;
    text_block_open(&block);
    for (int row = graph.height; row--;) {
        bool has_label = row == graph.height - 1 || row == graph.usual_row;
        print(&block.printer, row == graph.usual_row ? PLAIN : FAINT, "%*.*s", LABEL_WIDTH - 1, LABEL_WIDTH - 1,
              has_label ? duration_words(graph.row_ns * (row + 1)).text : "");
        print(&block.printer, FAINT, "%s", has_label ? "┤" : "│");
        for (int age = graph.columns; age--;)
            print_cell(&block.printer, &graph, row, age);
        end_line(&block.printer);
    }
    print_axis(&block.printer, noun, zoom, graph.columns);
    text_block_paint(&block, rows);
}
