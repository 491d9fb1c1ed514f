#include "recorder/sources/rings/jit_records.h"

void jit_records_take(const struct live_process *process, struct sink *sink, const struct jd_record *head,
                      int64_t time_ns) {
    if (sink->shedding_presents || head->word > JD_JIT_REMOVED) {
        sink->losses[sink->shedding_presents ? LOSS_JIT_CODE : LOSS_UNKNOWN]++;
        return;
    }
    const struct jd_record_jit_code *record = (const void *)head;
    struct batch *batch = sink->batch;
    size_t room = record_size(head) - sizeof *record;
    const char *name = arena_copy_text(&batch->job_arena, record->text, room);
    size_t used = strlen(name) < room ? strlen(name) + 1 : room;
    struct jit_change change = {(enum jd_jit_change)head->word,
                                time_ns,
                                record->start,
                                record->size,
                                record->old_start,
                                name,
                                arena_copy_text(&batch->job_arena, record->text + used, room - used),
                                record->line,
                                record->function_slot,
                                .frame = record->frame};
    ARRAY_PUSH(batch->jit_changes, (struct announced_change){process->id, batch->jit_changes.count, change});
}
