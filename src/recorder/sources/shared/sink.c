#include "recorder/sources/shared/sink.h"

#include "base/memory.h"
#include "recorder/launch/clock.h"

enum { NAMES_BYTES = 4 << 20 };

void sink_start(struct sink *sink) {
    sink->names.limit_bytes = sink->script_names.limit_bytes = NAMES_BYTES;
    sink->batch = allocate(sizeof *sink->batch);
}

size_t sink_add_entry(struct sink *sink, const struct entry *entry) {
    batch_add(sink->batch, entry, NULL);
    return sink->batch->items.count - 1;
}

size_t sink_add_event(struct sink *sink, const struct event *event) {
    if (sink->shedding) {
        sink->losses[LOSS_BACKLOG]++;
        return NO_ITEM;
    }
    batch_add_event(sink->batch, event, NULL);
    return sink->batch->items.count - 1;
}

void sink_add_note(struct sink *sink, enum note_kind kind, const char *text) {
    sink_add_entry(sink,
                   &(struct entry){ENTRY_NOTE, monotonic_ns(), .note = {kind, catalog_string(&sink->names, text)}});
}

void sink_add_motion(struct sink *sink, uint32_t stream, bool moving, int64_t time_ns) {
    if (!sink->shedding_presents)
        ARRAY_PUSH(sink->batch->requests, (struct request){moving ? REQUEST_MOVE : REQUEST_REST,
                                                           sink->batch->items.count, time_ns, stream, .fd = -1});
}

void sink_examine_program(struct sink *sink, const char *name) {
    if (sink->shedding_presents)
        return;
    const char *program = arena_copy_text(&sink->batch->job_arena, name, strlen(name));
    ARRAY_PUSH(sink->batch->jobs,
               (struct code_job){JOB_PROGRAM, .time_ns = monotonic_ns(), NO_ITEM, .program = program});
    sink->batch->has_files_to_open = true;
}

const struct location *sink_script_location(struct sink *sink, const char *name, const char *file, uint32_t first_line,
                                            uint32_t line) {
    static const struct location NO_ROOM = {"(too many names)", "", SCRIPT_MODULE, "", .flags = LOCATION_SCRIPT};
    struct catalog *names = &sink->script_names;
    struct location location = {
        catalog_string(names, name), catalog_string(names, file),      SCRIPT_MODULE,           "",
        .entry = first_line,         .line = line ? line : first_line, .flags = LOCATION_SCRIPT};
    const struct location *kept = catalog_location(names, &location);
    return kept ? kept : &NO_ROOM;
}

struct batch *sink_take_batch(struct sink *sink, int64_t time_ns) {
    struct batch *batch = sink->batch;
    series_finish(&sink->zones, &batch->zones, &batch->arena);
    series_finish(&sink->lines, &batch->lines, &batch->arena);
    for (uint32_t loss = 0; loss < LOSSES; loss++) {
        if (sink->reported_losses[loss] != sink->losses[loss])
            sink_add_entry(sink, &(struct entry){ENTRY_LOSS, time_ns, .loss = {loss, sink->losses[loss]}});
        sink->reported_losses[loss] = sink->losses[loss];
    }
    batch->time_ns = time_ns;
    batch->cost = sink->cost;
    sink->batch = allocate(sizeof *batch);
    return batch;
}

void sink_free(struct sink *sink) {
    if (sink->batch)
        batch_free(sink->batch);
    catalog_free(&sink->names);
    catalog_free(&sink->script_names);
}
