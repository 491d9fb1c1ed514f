#include "recorder/sources/rings/traces.h"

#include "base/units.h"
#include "recorder/sources/rings/reader.h"
#include "recorder/sources/shared/process_ids.h"
#include "wire/trace/pack.h"

void traces_note_thread(struct reader *reader, uint32_t serial, uint32_t tid, const char name[JD_THREAD_NAME_BYTES]) {
    struct tracer *tracer = &reader->tracers[serial % TRACERS];
    *tracer = (struct tracer){serial, tid, .kept_name = NULL};
    memcpy(tracer->name, name, sizeof tracer->name);
}

static const struct tracer *tracer_of(struct reader *reader, uint32_t slot, uint32_t serial) {
    struct tracer *tracer = &reader->tracers[serial % TRACERS];
    const struct jd_slot *shared = &reader->process->view.memory->slots[slot];
    if (tracer->serial != serial && SHARED_LOAD(shared->thread) == serial)
        traces_note_thread(reader, serial, process_thread_id(reader->process, SHARED_LOAD(shared->tid)), shared->name);
    else if (tracer->serial != serial)
        *tracer = (struct tracer){.serial = serial};
    if (!tracer->kept_name)
        tracer->kept_name = catalog_name(&reader->sink->names, tracer->name, sizeof tracer->name);
    return tracer;
}

static void begin_series(struct reader *reader, uint32_t slot, uint32_t serial, int64_t time_ns) {
    struct series_builder *builder = &reader->sink->lines;
    series_finish(builder, &reader->sink->batch->lines, &reader->sink->batch->arena);
    series_begin(builder, reader->process->id, serial, time_ns);
    const struct tracer *tracer = tracer_of(reader, slot, serial);
    builder->series.pid = reader->process->pid;
    builder->series.tid = tracer->tid;
    builder->series.thread_name = tracer->kept_name;
}

size_t traces_take(struct reader *reader, const struct copied_block *block, size_t offset) {
    const char *bytes = (const char *)reader->source->buffer.words.items + block->offset;
    uint32_t serial = reader->slots.items[block->slot]->writers[JD_RING_PROGRAM];
    struct series_builder *builder = &reader->sink->lines;
    struct tick_span span = {0};
    uint32_t site = 0;
    const char *site_name = NULL;
    for (size_t size; offset + sizeof(struct jd_record) <= block->size; offset += size) {
        const struct jd_record *record = (const void *)(bytes + offset);
        size = record_size(record);
        size_t count = (size - sizeof *record) / sizeof(uint64_t);
        if (record_type(record) != JD_RECORD_TRACE || size % 8 || size > block->size - offset ||
            count > JD_MAX_TRACE_WORDS)
            break;
        reader->sink->cost.records++;
        int64_t time_ns = tick_span_to_ns(&span, reader->clock, record->ticks);
        if (time_ns < reader->process->start_ns || reader->sink->shedding) {
            reader->sink->losses[reader->sink->shedding ? LOSS_BACKLOG : LOSS_CORRUPT] +=
                !reader->process->began_earlier;
            continue;
        }
        if (!site_name || site != record->word)
            site_name = process_site_name(reader->process, reader->sink, site = record->word);
        if (!series_can_take(builder, reader->process->id, serial, time_ns, held_line_size(count)))
            begin_series(reader, block->slot, serial, time_ns);
        struct held_line *line = series_add(builder, time_ns, time_ns, held_line_size(count));
        *line = (struct held_line){site_name, (uint32_t)(time_ns - builder->series.base_ns), (uint16_t)count, false};
        /* Volatile, or the compiler would call memcpy for a word or two. */
        for (size_t index = 0; index < count; index++)
            line->words[index] = ((const volatile uint64_t *)(record + 1))[index];
    }
    return offset;
}
