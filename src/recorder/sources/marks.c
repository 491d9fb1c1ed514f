#include "recorder/sources/marks.h"

#include "base/units.h"
#include "recorder/sources/fibers.h"
#include "recorder/sources/requests.h"
#include "recorder/sources/streams.h"

static size_t place_of_op(const struct live_process *process, const char *name) {
    size_t place = 0;
    while (place < process->ops.count && process->ops.items[place].name != name)
        place++;
    return place;
}

static void note_op(struct live_process *process, struct workbench *bench, const char *name, uint64_t bytes) {
    size_t place = place_of_op(process, name);
    if (place < process->ops.count)
        process->ops.items[place].bytes = add_bytes(process->ops.items[place].bytes, bytes);
    else if (place < PRESENT_MAX_OPS)
        ARRAY_PUSH(process->ops, (struct op){name, bytes});
    else
        bench->losses[LOSS_NAMES]++;
}

static void withdraw_op(struct live_process *process, const char *name) {
    size_t place = place_of_op(process, name);
    if (place < process->ops.count)
        ARRAY_REMOVE(process->ops, place, 1);
}

static void take_fact(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    struct fact_entry fact = {process_site_name(process, bench, mark->head.word),
                              process_site_name(process, bench, (uint32_t)mark->object.object)};
    batch_add(bench->batch, &(struct entry){ENTRY_FACT, mark->time_ns, .fact = fact}, NULL);
}

static void take(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    switch (record_type(&mark->head)) {
    case JD_RECORD_OP:
        note_op(process, bench, process_site_name(process, bench, mark->head.word), mark->object.object);
        break;
    case JD_RECORD_OP_WITHDRAWN:
        withdraw_op(process, process_site_name(process, bench, mark->head.word));
        break;
    case JD_RECORD_PAUSE_END: /* only a long pause leaves a mark */
        note_op(process, bench, catalog_string(&bench->names, "gc"), 0);
        break;
    case JD_RECORD_SUM:
        stat_table_take_sum(process, bench, mark->head.word, mark->object.object);
        break;
    case JD_RECORD_PROFILE_RESET:
    case JD_RECORD_PROFILE_REQUEST:
        pass_on_profile_request(process, bench, mark);
        break;
    case JD_RECORD_FACT:
        take_fact(process, bench, mark);
        break;
    case JD_RECORD_FIBER_NAME:
    case JD_RECORD_FIBER_END:
    case JD_RECORD_FIBER_STATE:
    case JD_RECORD_FIBER_WAKE:
        fibers_take(process, bench, mark);
        break;
    default:
        streams_take(process, bench, mark);
    }
}

static int by_time(const void *a, const void *b) {
    const struct mark *first = a;
    const struct mark *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void marks_take(struct live_process *process, struct workbench *bench, int64_t until_ns) {
    ARRAY_SORT(process->marks, by_time);
    size_t taken = 0;
    while (taken < process->marks.count && process->marks.items[taken].time_ns <= until_ns)
        take(process, bench, &process->marks.items[taken++]);
    ARRAY_REMOVE(process->marks, 0, taken);
    streams_expire(process, bench, until_ns);
}
