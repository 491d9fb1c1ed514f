#include "recorder/batch/batch.h"

void batch_add(struct batch *batch, const struct entry *entry, const struct raw_stack *stack) {
    ARRAY_PUSH(batch->items, (struct item){*entry, stack});
}

void batch_add_event(struct batch *batch, const struct event *event, const struct raw_stack *stack) {
    ARRAY_PUSH(batch->items, (struct item){{ENTRY_EVENT, event->end_ns, .event = *event}, stack});
}

const struct raw_stack *batch_copy_stack(struct batch *batch, const struct raw_stack *stack) {
    return stack && stack->depth ? arena_copy(&batch->arena, stack, raw_stack_size(stack->depth)) : NULL;
}

size_t batch_event_count(const struct batch *batch) {
    size_t count = batch->items.count;
    ARRAY_EACH (series, batch->zones)
        count += series->count;
    ARRAY_EACH (series, batch->lines)
        count += series->count;
    return count;
}

size_t batch_bytes(const struct batch *batch) {
    return sizeof *batch + batch->items.capacity * sizeof *batch->items.items +
           (batch->zones.capacity + batch->lines.capacity) * sizeof(struct series) +
           batch->calls.capacity * sizeof *batch->calls.items + batch->arena.bytes +
           batch->jobs.capacity * sizeof *batch->jobs.items + batch->job_arena.bytes +
           batch->jit_changes.capacity * sizeof *batch->jit_changes.items;
}

void batch_free(struct batch *batch) {
    ARRAY_FREE(batch->items);
    ARRAY_FREE(batch->zones);
    ARRAY_FREE(batch->lines);
    ARRAY_FREE(batch->requests);
    ARRAY_FREE(batch->calls);
    ARRAY_FREE(batch->jobs);
    ARRAY_FREE(batch->jit_changes);
    arena_free(&batch->job_arena);
    arena_free(&batch->arena);
    free(batch);
}

void batch_list_push(struct batch_list *list, struct batch *batch) {
    batch->next = NULL;
    *(list->last ? &list->last->next : &list->first) = batch;
    list->last = batch;
    list->bytes += batch_bytes(batch);
}

struct batch *batch_list_pop(struct batch_list *list) {
    struct batch *batch = list->first;
    if (batch) {
        list->first = batch->next;
        list->last = list->first ? list->last : NULL;
        list->bytes -= batch_bytes(batch);
    }
    return batch;
}

void batch_list_free(struct batch_list *list) {
    while (list->first)
        batch_free(batch_list_pop(list));
}
