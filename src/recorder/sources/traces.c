#include "recorder/sources/traces.h"

#include "base/units.h"
#include "recorder/sources/process.h"
#include "wire/trace/pack.h"

void traces_note_thread(struct live_process *process, uint32_t serial, uint32_t tid,
                        const char name[JD_THREAD_NAME_BYTES]) {
    struct tracer *tracer = &process->tracers[serial % TRACERS];
    *tracer = (struct tracer){serial, tid, .kept_name = NULL};
    memcpy(tracer->name, name, sizeof tracer->name);
}

static const struct tracer *tracer_of(struct live_process *process, struct workbench *bench, uint32_t slot,
                                      uint32_t serial) {
    struct tracer *tracer = &process->tracers[serial % TRACERS];
    const struct jd_slot *shared = &process->view.memory->slots[slot];
    if (tracer->serial != serial && SHARED_LOAD(shared->thread) == serial)
        traces_note_thread(process, serial, SHARED_LOAD(shared->tid), shared->name);
    else if (tracer->serial != serial)
        *tracer = (struct tracer){.serial = serial};
    if (!tracer->kept_name)
        tracer->kept_name = catalog_name(&bench->names, tracer->name, sizeof tracer->name);
    return tracer;
}

static void begin_series(struct live_process *process, struct workbench *bench, uint32_t slot, uint32_t serial,
                         int64_t time_ns) {
    struct draft *draft = &bench->line_draft;
    draft_finish(draft, &bench->batch->lines, &bench->batch->arena);
    draft_begin(draft, process->id, serial, time_ns);
    const struct tracer *tracer = tracer_of(process, bench, slot, serial);
    draft->series.pid = process->pid;
    draft->series.tid = tracer->tid;
    draft->series.thread_name = tracer->kept_name;
}

size_t traces_take(struct live_process *process, struct workbench *bench, const struct piece *piece, size_t offset) {
    const char *bytes = (const char *)bench->haul.words.items + piece->offset;
    uint32_t serial = process->slots.items[piece->slot]->writers[JD_RING_PROGRAM];
    struct draft *draft = &bench->line_draft;
    struct tick_span span = {0};
    uint32_t site = 0;
    const char *site_name = NULL;
    for (size_t size; offset + sizeof(struct jd_record) <= piece->size; offset += size) {
        const struct jd_record *record = (const void *)(bytes + offset);
        size = record_size(record);
        size_t count = (size - sizeof *record) / sizeof(uint64_t);
        if (record_type(record) != JD_RECORD_TRACE || size % 8 || size > piece->size - offset ||
            count > JD_MAX_TRACE_WORDS)
            break;
        bench->cost.records++;
        int64_t time_ns = tick_span_to_ns(&span, bench->clock, record->ticks);
        if (time_ns < process->start_ns || bench->shedding) {
            bench->losses[bench->shedding ? LOSS_BACKLOG : LOSS_CORRUPT] += !process->began_earlier;
            continue;
        }
        if (!site_name || site != record->word)
            site_name = process_site_name(process, bench, site = record->word);
        if (!draft_can_take(draft, process->id, serial, time_ns, held_line_size(count)))
            begin_series(process, bench, piece->slot, serial, time_ns);
        struct held_line *line = draft_add(draft, time_ns, time_ns, held_line_size(count));
        *line = (struct held_line){site_name, (uint32_t)(time_ns - draft->series.base_ns), (uint16_t)count, false};
        /* Volatile, or the compiler would call memcpy for a word or two. */
        for (size_t index = 0; index < count; index++)
            line->words[index] = ((const volatile uint64_t *)(record + 1))[index];
    }
    return offset;
}
