#include "ui/top/live_state.h"

#include "base/memory.h"

enum { MAX_STREAMS = 64, MAX_PROCESSES = 1024 };

static struct live_stream *find_stream(const struct live_state *state, uint32_t id) {
    ARRAY_EACH (stream, state->streams)
        if ((*stream)->id == id)
            return *stream;
    return NULL;
}

const struct live_stream *live_state_stream(const struct live_state *state, uint32_t id) {
    return find_stream(state, id);
}

/* Past the limit, evicts the stream that presented least recently. */
static struct live_stream *stream_for(struct live_state *state, uint32_t id, int64_t time_ns) {
    struct live_stream *found = find_stream(state, id);
    if (found)
        return found;
    if (state->streams.count < MAX_STREAMS) {
        ARRAY_PUSH(state->streams, found = allocate(sizeof *found));
    } else {
        found = state->streams.items[0];
        ARRAY_EACH (stream, state->streams)
            found = (*stream)->last_ns < found->last_ns ? *stream : found;
        chart_free(&found->chart);
        memset(found, 0, sizeof *found);
    }
    found->id = id;
    found->last_ns = time_ns;
    return found;
}

static void take_frame(void *context, const struct stream_report *report, const struct frame *frame) {
    struct live_stream *stream = find_stream(context, report->id);
    if (stream)
        chart_add_frame(&stream->chart, frame);
}

static void take_cause(void *context, const struct stream_report *stream, const struct hitch *hitch,
                       const struct cause *cause) {
    struct live_state *state = context;
    if (hitch->is_catching_up)
        return;
    state->hitches[state->hitch_count++ % RECENT_HITCHES] =
        (struct recent_hitch){stream->id,
                              {hitch->number, hitch->class, hitch->missed, hitch->start_ns, hitch->end_ns,
                               .expected_ns = hitch->expected_ns, .cycle = hitch->cycle},
                              *cause};
}

struct live_state *live_state_new(struct analysis_options options) {
    struct live_state *state = allocate(sizeof *state);
    options.summary_only = true;
    options.on_frame = take_frame;
    options.on_cause = take_cause;
    options.context = state;
    state->analysis = analysis_new(&options);
    return state;
}

static void add_line(struct live_state *state, const struct entry *entry) {
    struct trace_line *line = &state->lines[state->line_count++ % RECENT_LINES];
    const struct numbers *words = &entry->trace.words;
    uint64_t *values = reallocate((void *)line->trace.words.values, words->count + 1, sizeof *values);
    if (words->count)
        memcpy(values, words->values, words->count * sizeof *values);
    *line = (struct trace_line){entry->time_ns, .trace = entry->trace};
    line->trace.words.values = values;
}

static void note_process(struct live_state *state, const struct entry *entry) {
    size_t place = 0;
    while (place < state->processes.count && state->processes.items[place].id != entry->process.id)
        place++;
    if (entry->type == ENTRY_PROCESS_END && place < state->processes.count)
        ARRAY_REMOVE(state->processes, place, 1);
    else if (entry->type == ENTRY_PROCESS && place < state->processes.count)
        state->processes.items[place] = entry->process;
    else if (entry->type == ENTRY_PROCESS && place < MAX_PROCESSES)
        ARRAY_PUSH(state->processes, entry->process);
}

void live_state_add(void *context, const struct entry *entry) {
    struct live_state *state = context;
    if (entry->type == ENTRY_PRESENT) {
        struct live_stream *stream = stream_for(state, entry->present.stream, entry->time_ns);
        stream->last_ns = entry->time_ns;
        chart_add_present(&stream->chart, entry->time_ns);
    } else if (entry->type == ENTRY_TRACE) {
        add_line(state, entry);
    } else if (entry->type == ENTRY_PROCESS || entry->type == ENTRY_PROCESS_END) {
        note_process(state, entry);
    }
    analysis_add(state->analysis, entry);
}

void live_state_free(struct live_state *state) {
    ARRAY_EACH (stream, state->streams) {
        chart_free(&(*stream)->chart);
        free(*stream);
    }
    for (size_t index = 0; index < RECENT_LINES; index++)
        free((void *)state->lines[index].trace.words.values);
    ARRAY_FREE(state->streams);
    ARRAY_FREE(state->processes);
    analysis_free(state->analysis);
    free(state);
}
