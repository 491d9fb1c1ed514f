#include "analysis/findings/digest.h"

#include <math.h>

#include "analysis/cause/activities.h"
#include "analysis/findings/pace.h"

enum { MAX_SEGMENTS = 16, MAX_ROWS = 256 };

uint64_t digest_thread_key(const struct digest_thread *thread) {
    return hash_mix(hash_mix((uintptr_t)thread->process, (uintptr_t)thread->thread_group.name),
                    (uintptr_t)thread->thread_group.routine);
}

/* A script comes before its interpreter, and the program before others' libraries, unless it is no more than a `main`.
 */
const struct stack *own_frame(const struct stack *stack) {
    const struct stack *in_program = NULL, *in_library = NULL;
    for (; stack; stack = stack->caller) {
        const struct location *location = stack->location;
        if (location_is_in_script(location))
            return stack;
        if (location_is_system(location) || !strcmp(location->function, "_start"))
            continue;
        if (location_is_third_party(location))
            in_library = in_library ? in_library : stack;
        else if (!in_program && !(in_library && !strcmp(location->function, "main")))
            in_program = stack;
    }
    return in_program ? in_program : in_library;
}

static uint64_t key_of(const struct digest_row *row) {
    uint64_t key = hash_mix(digest_thread_key(&row->thread),
                            (uint64_t)row->activity << 16 | (uint64_t)row->wait << 8 | row->in_hitch);
    for (const struct stack *frame = row->stack; frame; frame = frame->caller)
        key = hash_mix(key, function_key(frame->location));
    return key;
}

/* Keeps the rows' order, so that nothing depends on the addresses that the keys are made of. */
static void join_equal_rows(struct digest_segment *segment) {
    struct map places = {0};
    size_t kept = 0;
    ARRAY_EACH (row, segment->rows) {
        uint64_t place = map_get(&places, row->key);
        if (place) {
            segment->rows.items[place - 1].ns += row->ns;
            segment->rows.items[place - 1].samples += row->samples;
        } else {
            segment->rows.items[kept++] = *row;
            map_put(&places, row->key, kept);
        }
    }
    segment->rows.count = kept;
    map_free(&places);
}

static int by_time_spent(const void *a, const void *b) {
    return COMPARE(((const struct digest_row *)b)->ns, ((const struct digest_row *)a)->ns);
}

/* Gives the time of the lightest rows to their callers, until few enough rows are left. */
static void compact(struct digest_segment *segment) {
    join_equal_rows(segment);
    for (bool has_callers = true; segment->rows.count > MAX_ROWS && has_callers; join_equal_rows(segment)) {
        ARRAY_SORT(segment->rows, by_time_spent);
        has_callers = false;
        for (size_t i = MAX_ROWS / 2; i < segment->rows.count; i++) {
            struct digest_row *row = &segment->rows.items[i];
            has_callers |= row->stack != NULL;
            row->stack = row->stack ? row->stack->caller : NULL;
            row->key = key_of(row);
        }
    }
    if (segment->rows.count > MAX_ROWS)
        segment->rows.count = MAX_ROWS;
}

static void add_row(struct digest_segment *segment, const struct digest_row *row) {
    if (segment->rows.count == 2 * MAX_ROWS)
        compact(segment);
    ARRAY_PUSH(segment->rows, *row);
}

static double length_ns(const struct digest_segment *segment) {
    return (double)(segment->end_ns - segment->start_ns);
}

static void merge_most_alike(struct digest *digest) {
    struct digest_segment *cheapest = digest->segments.items;
    double least_cost = INFINITY;
    for (struct digest_segment *first = cheapest; first < &ARRAY_LAST(digest->segments); first++) {
        double cost = merge_cost(length_ns(first), first->frames, length_ns(first + 1), first[1].frames);
        if (cost < least_cost) {
            least_cost = cost;
            cheapest = first;
        }
    }
    struct digest_segment *next = cheapest + 1;
    cheapest->end_ns = next->end_ns;
    cheapest->frames += next->frames;
    ARRAY_EACH (row, next->rows)
        add_row(cheapest, row);
    ARRAY_FREE(next->rows);
    ARRAY_REMOVE(digest->segments, (size_t)(next - digest->segments.items), 1);
}

/* Slices shorter than this are joined, since so few frames show no rate. */
static const double SHORTEST_SEGMENT_NS = 400e6;

static void add_slice(struct digest *digest, const struct entry *entry) {
    if (!digest->segments.count || length_ns(&ARRAY_LAST(digest->segments)) >= SHORTEST_SEGMENT_NS) {
        if (digest->segments.count == MAX_SEGMENTS)
            merge_most_alike(digest);
        ARRAY_PUSH(digest->segments, (struct digest_segment){.start_ns = entry->slice.start_ns});
    }
    ARRAY_LAST(digest->segments).end_ns = entry->time_ns;
    ARRAY_LAST(digest->segments).frames += (double)entry->slice.frames.on_time + (double)entry->slice.frames.hitches;
}

static void add_spent(struct digest *digest, const struct entry *entry) {
    const struct spent_entry *spent = &entry->spent;
    /* The slice that a row belongs to may have been in a damaged chunk. */
    if (!digest->segments.count || ARRAY_LAST(digest->segments).end_ns != entry->time_ns ||
        spent->activity >= ACTIVITIES || spent->wait >= JD_WAITS || spent->during == DURING_OTHER)
        return;
    const char *routine = spent->routine && !spent->is_main ? spent->routine->location->function : NULL;
    struct digest_row row = {
        .thread = {spent->process,
                   {spent->thread, routine, .name_is_inherited = !spent->is_main && spent->thread == spent->process}},
        .stack = own_frame(spent->stack),
        .ns = (float)spent->ns,
        .samples = (float)spent->samples,
        .activity = spent->activity,
        .wait = spent->activity == ACTIVITY_BLOCKED ? spent->wait : JD_WAIT_NONE,
        .in_hitch = spent->during == DURING_HITCH};
    row.key = key_of(&row);
    add_row(&ARRAY_LAST(digest->segments), &row);
}

void digest_add(struct digest *digest, const struct entry *entry) {
    if (entry->type == ENTRY_SLICE && !entry->slice.repeated)
        add_slice(digest, entry);
    else if (entry->type == ENTRY_SPENT && !entry->spent.repeated)
        add_spent(digest, entry);
}

void digest_free(struct digest *digest) {
    ARRAY_EACH (segment, digest->segments)
        ARRAY_FREE(segment->rows);
    ARRAY_FREE(digest->segments);
}
