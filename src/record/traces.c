#include "record/traces.h"

#include "base/units.h"
#include "record/image.h"
#include "trace/pack.h"

/* A line with long arguments counts as several. */
enum { LINES_PER_SECOND = 100, WORDS_PER_LINE = 8, BURST_LINES = 10000 };

void traces_note_thread(struct live_image *image, uint32_t serial, uint32_t tid,
                        const char name[JD_THREAD_NAME_BYTES]) {
    struct tracer *tracer = &image->tracers[serial % TRACERS];
    *tracer = (struct tracer){serial, tid, .kept_name = NULL};
    memcpy(tracer->name, name, sizeof tracer->name);
}

static const struct tracer *tracer_of(struct live_image *image, struct workbench *bench, uint32_t slot,
                                      uint32_t serial) {
    struct tracer *tracer = &image->tracers[serial % TRACERS];
    const struct jd_slot *shared = &image->view.memory->slots[slot];
    if (tracer->serial != serial && SHARED_LOAD(shared->thread) == serial)
        traces_note_thread(image, serial, SHARED_LOAD(shared->tid), shared->name);
    else if (tracer->serial != serial)
        *tracer = (struct tracer){.serial = serial};
    if (!tracer->kept_name)
        tracer->kept_name = catalog_name(&bench->names, tracer->name, sizeof tracer->name);
    return tracer;
}

void traces_take(struct live_image *image, struct workbench *bench, uint32_t slot, uint32_t serial, int64_t time_ns,
                 const struct jd_record *record) {
    size_t count = (record_size(record) - sizeof *record) / sizeof(uint64_t);
    if (bench->shedding || count > JD_MAX_TRACE_WORDS) {
        bench->losses[bench->shedding ? LOSS_BACKLOG : LOSS_CORRUPT]++;
        return;
    }
    const struct tracer *tracer = tracer_of(image, bench, slot, serial);
    struct numbers words = {count ? arena_copy(&bench->batch->arena, record + 1, count * sizeof(uint64_t)) : NULL,
                            count};
    struct trace_entry trace = {image->pid, tracer->tid, tracer->kept_name, image_site_name(image, bench, record->word),
                                words};
    batch_add(bench->batch, &(struct entry){ENTRY_TRACE, time_ns, .trace = trace}, NULL);
}

bool trace_allowance_take(struct trace_allowance *allowance, const struct trace_entry *trace, int64_t now_ns) {
    const int64_t line_ns = SECOND / LINES_PER_SECOND;
    int64_t spent_until_ns =
        max_ns(allowance->spent_until_ns, now_ns) + line_ns * (int64_t)(1 + trace->words.count / WORDS_PER_LINE);
    if (spent_until_ns > now_ns + BURST_LINES * line_ns)
        return false;
    allowance->spent_until_ns = spent_until_ns;
    return true;
}
