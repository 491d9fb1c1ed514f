#include "record/keep/slices.h"

#include <math.h>

#include "base/units.h"

static const int64_t SHORTEST_SLICE_NS = 100 * MILLISECOND;
static const int64_t LONGEST_SLICE_NS = 5 * SECOND;
/* Before packing. The error of a share falls with the root of the samples kept, so a short run needs more a second. */
static const double FIRST_BYTES = 128 << 10, BYTES_A_SECOND = 150, BYTES_A_ROOT_SECOND = 8 << 10;
static const double HITCH_WEIGHT = 16;

enum { SLICES_IN_AGE = 20, MAX_ROWS = 4096, FIRST_ROW_BYTES = 40, FIRST_REPEATED_ROW_BYTES = 160 };

static int64_t next_end_ns(const struct slices *slices, int64_t time_ns) {
    int64_t length_ns = slices->generosity != 0 ? (time_ns - slices->first_ns) / SLICES_IN_AGE : 0;
    return time_ns + clamp_ns(length_ns, SHORTEST_SLICE_NS, LONGEST_SLICE_NS);
}

void slices_start(struct slices *slices, struct scribe *scribe, struct stack_pool *pool, int64_t time_ns,
                  double generosity) {
    *slices =
        (struct slices){scribe,
                        {{.start_ns = time_ns}, time_ns, {.pool = pool}, FIRST_ROW_BYTES},
                        {{.start_ns = time_ns, .repeated = true}, time_ns, {.pool = pool}, FIRST_REPEATED_ROW_BYTES},
                        time_ns,
                        generosity,
                        FIRST_BYTES * generosity,
                        time_ns};
    slices->current.end_ns = next_end_ns(slices, time_ns);
}

static double earned_bytes(const struct slices *slices, int64_t time_ns) {
    double seconds = to_seconds(time_ns - slices->first_ns);
    return (BYTES_A_SECOND * seconds + BYTES_A_ROOT_SECOND * sqrt(seconds)) * slices->generosity;
}

/* Returns the bytes that it took. */
static uint64_t write_row(struct scribe *scribe, const struct slice *slice, const struct expense *row) {
    uint64_t before = scribe_bytes(scribe);
    struct catalog *catalog = &scribe->encoder.catalog;
    const struct spender *spender = row->spender;
    struct spent_entry spent = {namer_name(&scribe->namer, catalog, row->stack),
                                row->ns,
                                row->samples,
                                spender->process,
                                spender->thread,
                                namer_name(&scribe->namer, catalog, spender->routine),
                                spender->is_main,
                                row->during,
                                row->activity,
                                row->wait,
                                row->in_stretch,
                                slice->head.repeated};
    scribe_write(scribe, &(struct entry){ENTRY_SPENT, slice->end_ns, .spent = spent}, NULL);
    return scribe_bytes(scribe) - before;
}

/* What a row takes is known only once it is written, so any that come after `most_bytes` lose their stacks. Returns the
 * bytes of those that were not in hitches. */
static double write_slice(struct scribe *scribe, struct slice *slice, double most_bytes) {
    struct spending unstacked = {.pool = slice->spending.pool};
    double bytes = 0, hitch_bytes = 0, rows = 0;
    spending_sort(&slice->spending);
    scribe_write(scribe, &(struct entry){ENTRY_SLICE, slice->end_ns, .slice = slice->head}, NULL);
    ARRAY_EACH (row, slice->spending.rows) {
        if (bytes > most_bytes) {
            struct expense bare = *row;
            bare.stack = NULL;
            spending_add(&unstacked, &bare);
            continue;
        }
        double row_bytes = (double)write_row(scribe, slice, row);
        bytes += row_bytes;
        hitch_bytes += row->during == DURING_HITCH ? row_bytes : 0;
        rows++;
    }
    if (rows != 0)
        slice->row_bytes += (bytes / rows - slice->row_bytes) / 2;
    ARRAY_EACH (row, unstacked.rows)
        bytes += (double)write_row(scribe, slice, row);
    spending_clear(&unstacked);
    return bytes - hitch_bytes;
}

static void add_frames(struct slice_frames *sum, struct slice_frames more) {
    sum->on_time += more.on_time;
    sum->hitches += more.hitches;
}

static void add_to_past(struct slice *past, const struct slice *slice) {
    past->end_ns = slice->end_ns;
    past->head.has_stretches = slice->head.has_stretches;
    past->head.stretches_ns += slice->head.stretches_ns;
    add_frames(&past->head.frames, slice->head.frames);
    add_frames(&past->head.stretch_frames, slice->head.stretch_frames);
    ARRAY_EACH (row, slice->spending.rows)
        spending_add(&past->spending, row);
}

/* Hitches are what a recording is for, so their rows come on top of the allowance. */
static void write_current(struct slices *slices, double bytes) {
    struct slice *slice = &slices->current;
    double most_bytes = (double)file_writer_chunk_size(slices->scribe->file);
    double rows = bytes / slice->row_bytes;
    ARRAY_EACH (row, slice->spending.rows)
        rows += row->during == DURING_HITCH;
    spending_thin(&slice->spending, (size_t)fmin(rows, most_bytes / 2 / slice->row_bytes), HITCH_WEIGHT * HITCH_WEIGHT);
    slices->allowance_bytes -= write_slice(slices->scribe, slice, most_bytes);
    if (file_writer_drops_segments(slices->scribe->file))
        add_to_past(&slices->past, slice);
    spending_clear(&slice->spending);
    slice->head = (struct slice_entry){slice->end_ns, .has_stretches = slice->head.has_stretches};
}

void slices_advance(struct slices *slices) {
    int64_t time_ns = slices->current.end_ns;
    slices->allowance_bytes += earned_bytes(slices, time_ns) - earned_bytes(slices, slices->paid_until_ns);
    slices->allowance_bytes = fmin(slices->allowance_bytes, 2 * FIRST_BYTES * slices->generosity);
    slices->paid_until_ns = time_ns;
    if (slices->generosity == 0 || slices->allowance_bytes > 0)
        write_current(slices, slices->generosity != 0 ? slices->allowance_bytes / 4 : INFINITY);
    slices->current.end_ns = next_end_ns(slices, time_ns);
}

void slices_finish(struct slices *slices, int64_t end_ns) {
    slices->current.end_ns = max_ns(end_ns, slices->current.head.start_ns);
    write_current(slices, INFINITY);
}

void slices_repeat(struct slices *slices) {
    struct slice *past = &slices->past;
    if (past->end_ns == past->head.start_ns)
        return;
    double most_bytes = (double)file_writer_chunk_size(slices->scribe->file);
    struct slice copy = {
        past->head, past->end_ns, {past->spending.pool, .draws = (uint64_t)past->end_ns}, past->row_bytes};
    ARRAY_EACH (row, past->spending.rows)
        spending_add(&copy.spending, row);
    spending_thin(&copy.spending, (size_t)(most_bytes / 2 / past->row_bytes), HITCH_WEIGHT);
    write_slice(slices->scribe, &copy, most_bytes / 4 * 3);
    past->row_bytes = copy.row_bytes;
    spending_clear(&copy.spending);
}

void slices_limit_memory(struct slices *slices, bool halve) {
    struct spending *tables[] = {&slices->current.spending, &slices->past.spending};
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        if (halve || tables[index]->rows.count > 2 * MAX_ROWS)
            spending_thin(tables[index], tables[index]->rows.count / 2, HITCH_WEIGHT);
}

void slices_free(struct slices *slices) {
    spending_clear(&slices->current.spending);
    spending_clear(&slices->past.spending);
}
