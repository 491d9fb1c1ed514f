#include "formats/recording/packed_cycles.h"

#include "base/units.h"

/* The low bits of a cycle's first number. The rest is how far from the prediction it was due. */
enum { HAS_STREAM = 1, HAS_BUDGET = 2, HAS_PREDICTOR = 4, HEAD_BITS = 3 };

static const int64_t MOST_US = TIME_MAX / MICROSECOND;

static int64_t to_us(int64_t ns) {
    return clamp_ns(ns, 0, TIME_MAX) / MICROSECOND;
}

static int64_t predicted_due_us(const struct cycle_packing *packing, const struct cycle_predictor *last) {
    return last->period_ns ? last->due_us + to_us(last->period_ns) : to_us(packing->entry_ns);
}

uint8_t *pack_cycle(struct cycle_packing *packing, const struct present_entry *entry, uint8_t *at) {
    const struct cycle *cycle = &entry->present.cycle;
    uint32_t place = entry->stream % CYCLE_PREDICTORS;
    struct cycle_predictor *last = &packing->predictors[place];
    int64_t wake_us = to_us(cycle->wake_ns), work_us = to_us(cycle->work_ns);
    struct cycle_predictor next = {entry->stream,
                                   entry->present.thread,
                                   cycle->flags,
                                   cycle->period_ns,
                                   to_us(entry->present.time_ns) - work_us - wake_us,
                                   to_us(cycle_budget_ns(cycle)),
                                   work_us};
    bool has_stream = entry->number || next.stream != last->stream || next.thread != last->thread ||
                      next.flags != last->flags || next.period_ns != last->period_ns;
    bool has_budget = next.budget_us != last->budget_us;
    at = put_varint(at, zigzag_encode(next.due_us - predicted_due_us(packing, last)) << HEAD_BITS |
                            (has_stream ? HAS_STREAM : 0) | (has_budget ? HAS_BUDGET : 0) |
                            (place != packing->current ? HAS_PREDICTOR : 0));
    if (place != packing->current)
        at = put_varint(at, place);
    if (has_stream) {
        at = put_varint(put_varint(put_varint(at, next.stream), next.thread), next.flags);
        at = put_varint(put_varint(at, (uint64_t)next.period_ns), entry->number);
    }
    if (has_budget)
        at = put_varint(at, zigzag_encode(next.budget_us - last->budget_us));
    at = put_varint(put_varint(at, (uint64_t)wake_us), zigzag_encode(work_us - last->work_us));
    packing->current = place;
    *last = next;
    return at;
}

struct cursor {
    const uint8_t **at, *end;
    bool bad;
};

static uint64_t take(struct cursor *cursor, uint64_t most) {
    uint64_t value = 0;
    cursor->bad |= !get_varint(cursor->at, cursor->end, &value) || value > most;
    return cursor->bad ? 0 : value;
}

static int64_t take_changed_us(struct cursor *cursor, int64_t last_us) {
    int64_t us = last_us + zigzag_decode(take(cursor, 2 * (uint64_t)MOST_US));
    cursor->bad |= us < 0 || us > MOST_US / 4;
    return cursor->bad ? 0 : us;
}

bool unpack_cycle(struct cycle_packing *packing, const uint8_t **at, const uint8_t *end, struct entry *entry) {
    struct cursor cursor = {at, end, false};
    uint64_t head = take(&cursor, (uint64_t)MOST_US << (HEAD_BITS + 2));
    if (head & HAS_PREDICTOR)
        packing->current = (uint32_t)take(&cursor, CYCLE_PREDICTORS - 1);
    struct cycle_predictor *last = &packing->predictors[packing->current];
    last->due_us = predicted_due_us(packing, last) + zigzag_decode(head >> HEAD_BITS);
    uint64_t number = 0;
    if (head & HAS_STREAM) {
        last->stream = (uint32_t)take(&cursor, UINT32_MAX);
        last->thread = (uint32_t)take(&cursor, UINT32_MAX);
        last->flags = (uint32_t)take(&cursor, UINT32_MAX);
        last->period_ns = (int64_t)take(&cursor, TIME_MAX / 4);
        number = take(&cursor, UINT64_MAX);
    }
    if (head & HAS_BUDGET)
        last->budget_us = take_changed_us(&cursor, last->budget_us);
    int64_t wake_us = (int64_t)take(&cursor, (uint64_t)MOST_US / 4);
    last->work_us = take_changed_us(&cursor, last->work_us);
    int64_t end_us = last->due_us + wake_us + last->work_us;
    if (cursor.bad || !last->period_ns || end_us < 0 || end_us > MOST_US)
        return false;
    struct cycle cycle = {last->period_ns, wake_us * MICROSECOND, last->work_us * MICROSECOND,
                          (last->budget_us - wake_us - last->work_us) * MICROSECOND, last->flags};
    struct present present = {end_us * MICROSECOND, .hold = 1, .thread = last->thread, .moving = true, .cycle = cycle};
    *entry = (struct entry){ENTRY_PRESENT, present.time_ns, .present = {last->stream, number, present}};
    return true;
}
