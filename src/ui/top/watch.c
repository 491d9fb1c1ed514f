#include "ui/top/watch.h"

#include "base/memory.h"

enum { MAX_STREAMS = 64, MAX_PROCESSES = 1024 };

static struct watched_stream *find_stream(const struct watch *watch, uint32_t id) {
    ARRAY_EACH (stream, watch->streams)
        if ((*stream)->id == id)
            return *stream;
    return NULL;
}

const struct watched_stream *watch_stream(const struct watch *watch, uint32_t id) {
    return find_stream(watch, id);
}

/* Past the limit, the longest silent one gives up its place. */
static struct watched_stream *stream_for(struct watch *watch, uint32_t id, int64_t time_ns) {
    struct watched_stream *found = find_stream(watch, id);
    if (found)
        return found;
    if (watch->streams.count < MAX_STREAMS) {
        ARRAY_PUSH(watch->streams, found = allocate(sizeof *found));
    } else {
        found = watch->streams.items[0];
        ARRAY_EACH (stream, watch->streams)
            found = (*stream)->last_ns < found->last_ns ? *stream : found;
        chart_free(&found->chart);
        memset(found, 0, sizeof *found);
    }
    found->id = id;
    found->last_ns = time_ns;
    return found;
}

static void take_frame(void *context, const struct stream_report *report, const struct frame *frame) {
    struct watched_stream *stream = find_stream(context, report->id);
    if (stream)
        chart_add_frame(&stream->chart, frame);
}

static void take_cause(void *context, const struct stream_report *stream, const struct hitch *hitch,
                       const struct cause *cause) {
    struct watch *watch = context;
    watch->hitches[watch->hitch_count++ % WATCH_HITCHES] = (struct watched_hitch){
        stream->id,
        {hitch->number, hitch->class, hitch->missed, hitch->start_ns, hitch->end_ns, .expected_ns = hitch->expected_ns},
        *cause};
}

struct watch *watch_new(struct analysis_options options) {
    struct watch *watch = allocate(sizeof *watch);
    options.summary_only = true;
    options.on_frame = take_frame;
    options.on_cause = take_cause;
    options.context = watch;
    watch->analysis = analysis_new(&options);
    return watch;
}

static void add_line(struct watch *watch, const struct entry *entry) {
    struct trace_line *line = &watch->lines[watch->line_count++ % WATCH_LINES];
    const struct numbers *words = &entry->trace.words;
    uint64_t *values = reallocate((void *)line->trace.words.values, words->count + 1, sizeof *values);
    if (words->count)
        memcpy(values, words->values, words->count * sizeof *values);
    *line = (struct trace_line){entry->time_ns, .trace = entry->trace};
    line->trace.words.values = values;
}

static void note_process(struct watch *watch, const struct entry *entry) {
    size_t place = 0;
    while (place < watch->processes.count && watch->processes.items[place].id != entry->process.id)
        place++;
    if (entry->type == ENTRY_PROCESS_END && place < watch->processes.count)
        ARRAY_REMOVE(watch->processes, place, 1);
    else if (entry->type == ENTRY_PROCESS && place == watch->processes.count && place < MAX_PROCESSES)
        ARRAY_PUSH(watch->processes, entry->process);
}

void watch_add(void *context, const struct entry *entry) {
    struct watch *watch = context;
    if (entry->type == ENTRY_PRESENT) {
        struct watched_stream *stream = stream_for(watch, entry->present.stream, entry->time_ns);
        stream->last_ns = entry->time_ns;
        chart_add_present(&stream->chart, entry->time_ns);
    } else if (entry->type == ENTRY_TRACE) {
        add_line(watch, entry);
    } else if (entry->type == ENTRY_PROCESS || entry->type == ENTRY_PROCESS_END) {
        note_process(watch, entry);
    }
    analysis_add(watch->analysis, entry);
}

void watch_free(struct watch *watch) {
    ARRAY_EACH (stream, watch->streams) {
        chart_free(&(*stream)->chart);
        free(*stream);
    }
    for (size_t index = 0; index < WATCH_LINES; index++)
        free((void *)watch->lines[index].trace.words.values);
    ARRAY_FREE(watch->streams);
    ARRAY_FREE(watch->processes);
    analysis_free(watch->analysis);
    free(watch);
}
