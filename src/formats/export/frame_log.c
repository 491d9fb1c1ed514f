/* A row holds its present as the program gave it, not as the judge amended it, so it waits in a queue for its verdict.
 */
#include "formats/export/frame_log.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/utf8.h"

static const char HEADER[] = "time_s,blit_ms,wait_ms,hold,moving,ops,stream,stream_id,source,refresh_hz,"
                             "awaited_input,lost_frames,dropped_frames,due_s,frame,interval_ms,verdict,"
                             "gpu_ms,period_ms,wake_ms,work_ms,budget_ms,cycle_flags\n";
static const char FORMULA_STARTS[] = "=+-@";

/* A frame's GPU time comes at most about so many presents after its own. */
enum { GPU_LAG_ROWS = 16 };

struct row {
    struct present present; /* it owns its ops */
    uint64_t number;        /* of the present */
    double refresh_hz;      /* 0 unless given */
    int64_t interval_ns;
    const char *verdict; /* null in a stream's first row */
    int64_t gpu_ns;      /* 0 if it is not known */
};

struct row_queue {
    struct stream_entry stream;
    double refresh_hz;
    uint64_t last_number;
    int64_t last_ns;
    bool has_ended;
    ARRAY(struct row) rows;
    size_t written;
    size_t judged;             /* how many rows follow the first unwritten one and have their verdicts */
    struct gpu_time early_gpu; /* that came before its present, as in a log */
};

struct frame_log {
    FILE *out;
    struct analysis_options options;
    bool has_header, has_start;
    int64_t start_ns;
    struct map by_id;
    ARRAY(struct row_queue *) queues;
};

/* ---- Cells ---- */

/* Whether the character at `at` would be lost or misread: by the reader, by a terminal, or by a spreadsheet that
 * starts a new cell after a semicolon. */
static bool needs_escape(const char *name, const char *at, size_t length, uint32_t character) {
    bool is_at_edge = at == name || !at[length];
    return !utf8_is_inert(character) || character == '|' || (character == '\\' && at[1] == 'x') ||
           (character == ';' && at[1 + strspn(at + 1, " \"")] &&
            strchr(FORMULA_STARTS, at[1 + strspn(at + 1, " \"")])) ||
           (is_at_edge && (character == ' ' || character == 0xA0));
}

static void print_name(FILE *out, const char *name) {
    if (*name == '\'' || (*name && strchr(FORMULA_STARTS, *name)))
        fputc('\'', out);
    for (const char *at = name; *at;) {
        uint32_t character = 0;
        size_t length = utf8_decode(at, &character);
        length += !length;
        bool is_escaped = needs_escape(name, at, length, character);
        for (const char *end = at + length; at < end; at++) {
            if (is_escaped)
                fprintf(out, "\\x%02x", (unsigned char)*at);
            else if (*at == '"')
                fputs("\"\"", out);
            else
                fputc(*at, out);
        }
    }
}

static bool needs_quotes(const char *name) {
    return strpbrk(name, ",;\"");
}

static void print_stream_name(FILE *out, const char *name) {
    const char *quote = needs_quotes(name) ? "\"" : "";
    fputs(quote, out);
    print_name(out, name);
    fputs(quote, out);
}

static void print_ops(FILE *out, const struct present *present) {
    const char *quote = "";
    for (size_t index = 0; index < present->op_count; index++)
        quote = needs_quotes(present->ops[index].name) ? "\"" : quote;
    fputs(quote, out);
    for (size_t index = 0; index < present->op_count; index++) {
        const struct op *op = &present->ops[index];
        fputs(index ? "|" : "", out);
        print_name(out, op->name);
        fprintf(out, ":%" PRIu64, op->bytes < (uint64_t)TIME_MAX ? op->bytes : (uint64_t)TIME_MAX);
    }
    fputs(quote, out);
}

static void print_seconds(FILE *out, int64_t ns) {
    fprintf(out, "%" PRId64 ".%09" PRId64, ns / SECOND, ns % SECOND);
}

static void print_milliseconds(FILE *out, int64_t ns) {
    fprintf(out, "%" PRId64 ".%06" PRId64, ns / MILLISECOND, ns % MILLISECOND);
}

/* Ends the row. */
static void print_cycle(FILE *out, const struct cycle *cycle) {
    const int64_t times_ns[] = {cycle->period_ns, cycle->wake_ns, cycle->work_ns, cycle_budget_ns(cycle)};
    if (!cycle->period_ns) {
        fputs(",,,,,\n", out);
        return;
    }
    for (size_t index = 0; index < COUNT_OF(times_ns); index++) {
        fputc(',', out);
        print_milliseconds(out, times_ns[index]);
    }
    fprintf(out, ",%u\n", cycle->flags);
}

static void print_row(FILE *out, const struct stream_entry *stream, const struct row *row) {
    const struct present *present = &row->present;
    print_seconds(out, present->time_ns);
    fputc(',', out);
    print_milliseconds(out, present->blit_ns);
    fputc(',', out);
    print_milliseconds(out, present->wait_ns);
    fprintf(out, ",%u,%d,", present->hold, present->moving);
    print_ops(out, present);
    fputc(',', out);
    print_stream_name(out, stream->name);
    fprintf(out, ",%u,", stream->id);
    if (stream->sampled || stream->source < JD_SOURCES)
        print_name(out, stream->sampled ? "sampled" : source_name(stream->source));
    fputc(',', out);
    if (row->refresh_hz > 0)
        fprintf(out, "%.15g", row->refresh_hz);
    fprintf(out, ",%d,%u,%u,", present->idle, present->lost, present->dropped);
    if (present->due_ns)
        print_seconds(out, present->due_ns);
    if (!row->verdict) {
        fputs(",,,,", out);
        print_cycle(out, &present->cycle);
        return;
    }
    fprintf(out, ",%" PRIu64 ",", present->own_number ? present->own_number : row->number - 1);
    print_milliseconds(out, row->interval_ns);
    fprintf(out, ",%s,", row->verdict);
    if (row->gpu_ns)
        print_milliseconds(out, row->gpu_ns);
    print_cycle(out, &present->cycle);
}

/* ---- Rows ---- */

static struct row_queue *queue_for(struct frame_log *log, uint32_t id) {
    struct row_queue *queue = map_get_pointer(&log->by_id, id);
    if (!queue) {
        queue = allocate(sizeof *queue);
        queue->stream = (struct stream_entry){.id = id, .source = JD_SOURCES, .name = "(unknown)"};
        map_put_pointer(&log->by_id, id, queue);
        ARRAY_PUSH(log->queues, queue);
    }
    return queue;
}

/* Not sooner, so that input which cannot be read leaves standard output empty. */
static void write_header_once(struct frame_log *log) {
    if (!log->has_header)
        fputs(HEADER, log->out);
    log->has_header = true;
}

static void write_row(struct frame_log *log, struct row_queue *queue) {
    write_header_once(log);
    struct row *row = &queue->rows.items[queue->written++];
    print_row(log->out, &queue->stream, row);
    free((void *)row->present.ops);
    if (queue->written > queue->rows.count / 2) {
        ARRAY_REMOVE(queue->rows, 0, queue->written);
        queue->written = 0;
    }
}

static bool is_wanted(const struct frame_log *log, int64_t time_ns) {
    return (!log->options.from_ns || time_ns - log->start_ns >= log->options.from_ns) &&
           (!log->options.to_ns || time_ns - log->start_ns <= log->options.to_ns);
}

static void add_present(struct frame_log *log, const struct present_entry *entry) {
    struct row_queue *queue = queue_for(log, entry->stream);
    if (queue->has_ended)
        return;
    bool is_numbered = entry->number > queue->last_number && entry->number < (uint64_t)TIME_MAX;
    struct row row = {entry->present, is_numbered ? entry->number : queue->last_number + 1,
                      .refresh_hz = log->options.refresh_hz > 0 ? log->options.refresh_hz : queue->refresh_hz};
    struct present *present = &row.present;
    present->time_ns = queue->last_ns = clamp_ns(present->time_ns, queue->last_ns, TIME_MAX);
    present->hold = (uint32_t)clamp_ns(present->hold, 1, PRESENT_MAX_HOLD);
    present->lost = (uint32_t)min_ns((int64_t)(row.number - queue->last_number - 1), UINT32_MAX);
    queue->last_number = row.number;
    if (!is_wanted(log, present->time_ns))
        return;
    if (!queue->rows.count) {
        present->lost = 0;
        present->dropped = row.number == 1 ? present->dropped : 0;
    }
    row.gpu_ns = queue->early_gpu.present_ns == present->time_ns ? queue->early_gpu.busy_ns : 0;
    size_t ops_size = present->op_count * sizeof(struct op);
    present->ops = ops_size ? memcpy(allocate(ops_size), present->ops, ops_size) : NULL;
    ARRAY_PUSH(queue->rows, row);
}

/* Video frames that were dropped after the last present go in its row. */
static void end_stream(struct frame_log *log, const struct entry *entry) {
    struct row_queue *queue = queue_for(log, entry->stream.id);
    if (!queue->has_ended && queue->rows.count && is_wanted(log, entry->time_ns)) {
        struct present *last = &ARRAY_LAST(queue->rows).present;
        last->dropped = (uint32_t)min_ns((int64_t)last->dropped + entry->stream.dropped, UINT32_MAX);
    }
    queue->has_ended = true;
}

static void add_gpu_time(struct frame_log *log, const struct entry *entry) {
    struct row_queue *queue = queue_for(log, entry->gpu_frame.stream);
    queue->early_gpu = (struct gpu_time){entry->time_ns, entry->gpu_frame.busy_ns};
    for (size_t index = queue->rows.count;
         index-- > queue->written && queue->rows.items[index].present.time_ns >= entry->time_ns;)
        if (queue->rows.items[index].present.time_ns == entry->time_ns)
            queue->rows.items[index].gpu_ns = entry->gpu_frame.busy_ns;
}

static void take_entry(void *context, const struct entry *entry) {
    struct frame_log *log = context;
    if (!log->has_start && (entry->type == ENTRY_RUN || entry->type == ENTRY_PRESENT)) {
        log->has_start = true;
        log->start_ns = entry->time_ns;
    }
    if (entry->type == ENTRY_RUN && !(log->options.refresh_hz > 0) && entry->run.refresh_hz >= REFRESH_LEAST_HZ &&
        entry->run.refresh_hz <= REFRESH_MOST_HZ)
        log->options.refresh_hz = entry->run.refresh_hz;
    else if (entry->type == ENTRY_STREAM)
        queue_for(log, entry->stream.id)->stream = entry->stream;
    else if (entry->type == ENTRY_STREAM_END)
        end_stream(log, entry);
    else if (entry->type == ENTRY_REFRESH)
        queue_for(log, entry->refresh.stream)->refresh_hz = entry->refresh.hz;
    else if (entry->type == ENTRY_GPU_FRAME)
        add_gpu_time(log, entry);
    else if (entry->type == ENTRY_PRESENT)
        add_present(log, &entry->present);
}

static void take_frame(void *context, const struct stream_report *stream, const struct frame *frame) {
    struct frame_log *log = context;
    struct row_queue *queue = queue_for(log, stream->id);
    if (queue->written + queue->judged + 1 >= queue->rows.count)
        return;
    struct row *row = &queue->rows.items[queue->written + ++queue->judged];
    row->interval_ns = frame_measure_ns(frame, MEASURE_INTERVAL);
    row->verdict = frame_class_name(frame->class);
    /* A log names no threads, so its reader cannot recognise a secondary window. */
    row->present.idle = frame->present.idle;
    if (queue->judged > GPU_LAG_ROWS) {
        write_row(log, queue);
        queue->judged--;
    }
}

struct frame_log *frame_log_begin(FILE *out, struct analysis_options *options) {
    struct frame_log *log = allocate(sizeof *log);
    *log = (struct frame_log){out, .options = *options};
    options->on_entry = take_entry;
    options->on_frame = take_frame;
    options->context = log;
    return log;
}

void frame_log_end(struct frame_log *log) {
    write_header_once(log);
    ARRAY_EACH (queue, log->queues)
        while ((*queue)->written < (*queue)->rows.count)
            write_row(log, *queue);
}

void frame_log_free(struct frame_log *log) {
    ARRAY_EACH (queue, log->queues) {
        for (size_t index = (*queue)->written; index < (*queue)->rows.count; index++)
            free((void *)(*queue)->rows.items[index].present.ops);
        ARRAY_FREE((*queue)->rows);
        free(*queue);
    }
    ARRAY_FREE(log->queues);
    map_free(&log->by_id);
    free(log);
}
