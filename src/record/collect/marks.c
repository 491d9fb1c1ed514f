#include "record/collect/marks.h"

#include "base/units.h"
#include "record/collect/fibers.h"
#include "record/collect/questions.h"
#include "record/collect/streams.h"

static size_t place_of_op(const struct live_image *image, const char *name) {
    size_t place = 0;
    while (place < image->ops.count && image->ops.items[place].name != name)
        place++;
    return place;
}

static void note_op(struct live_image *image, struct workbench *bench, const char *name, uint64_t bytes) {
    size_t place = place_of_op(image, name);
    if (place < image->ops.count)
        image->ops.items[place].bytes = add_bytes(image->ops.items[place].bytes, bytes);
    else if (place < PRESENT_MAX_OPS)
        ARRAY_PUSH(image->ops, (struct op){name, bytes});
    else
        bench->losses[LOSS_NAMES]++;
}

static void withdraw_op(struct live_image *image, const char *name) {
    size_t place = place_of_op(image, name);
    if (place < image->ops.count)
        ARRAY_REMOVE(image->ops, place, 1);
}

static void take_fact(struct live_image *image, struct workbench *bench, const struct mark *mark) {
    struct fact_entry fact = {image_site_name(image, bench, mark->head.word),
                              image_site_name(image, bench, (uint32_t)mark->object.object)};
    batch_add(bench->batch, &(struct entry){ENTRY_FACT, mark->time_ns, .fact = fact}, NULL);
}

static void take(struct live_image *image, struct workbench *bench, const struct mark *mark) {
    switch (record_type(&mark->head)) {
    case JD_RECORD_OP:
        note_op(image, bench, image_site_name(image, bench, mark->head.word), mark->object.object);
        break;
    case JD_RECORD_OP_WITHDRAWN:
        withdraw_op(image, image_site_name(image, bench, mark->head.word));
        break;
    case JD_RECORD_PAUSE_END: /* only a long pause leaves a mark */
        note_op(image, bench, catalog_string(&bench->names, "gc"), 0);
        break;
    case JD_RECORD_SUM:
        ledger_take_sum(image, bench, mark->head.word, mark->object.object);
        break;
    case JD_RECORD_PROFILE_RESET:
    case JD_RECORD_PROFILE_QUESTION:
        pass_on_profile_request(image, bench, mark);
        break;
    case JD_RECORD_FACT:
        take_fact(image, bench, mark);
        break;
    case JD_RECORD_FIBER_NAME:
    case JD_RECORD_FIBER_END:
    case JD_RECORD_FIBER_STATE:
    case JD_RECORD_FIBER_WAKE:
        fibers_take(image, bench, mark);
        break;
    default:
        streams_take(image, bench, mark);
    }
}

static int by_time(const void *a, const void *b) {
    const struct mark *first = a;
    const struct mark *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void marks_take(struct live_image *image, struct workbench *bench, int64_t until_ns) {
    ARRAY_SORT(image->marks, by_time);
    size_t taken = 0;
    while (taken < image->marks.count && image->marks.items[taken].time_ns <= until_ns)
        take(image, bench, &image->marks.items[taken++]);
    ARRAY_REMOVE(image->marks, 0, taken);
    streams_expire(image, bench, until_ns);
}
