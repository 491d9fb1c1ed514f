#include "recorder/retain/slices.h"

#include <math.h>

#include "base/units.h"

static const int64_t SHORTEST_SLICE_NS = 100 * MILLISECOND;
static const int64_t LONGEST_SLICE_NS = 5 * SECOND;
/* Before packing. The error of a share falls with the root of the samples kept, so a short run needs more a second. */
static const double FIRST_BYTES = 128 << 10, BYTES_A_SECOND = 150, BYTES_A_ROOT_SECOND = 8 << 10;
static const double HITCH_WEIGHT = 16;

enum { SLICES_IN_AGE = 20, MAX_ROWS = 4096, FIRST_ROW_BYTES = 40, FIRST_REPEATED_ROW_BYTES = 160 };

static int64_t next_end_ns(const struct slices *slices, int64_t time_ns) {
    int64_t length_ns = slices->budget_scale != 0 ? (time_ns - slices->first_ns) / SLICES_IN_AGE : 0;
    return time_ns + clamp_ns(length_ns, SHORTEST_SLICE_NS, LONGEST_SLICE_NS);
}

void slices_start(struct slices *slices, struct chunk_writer *writer, struct stack_pool *pool, int64_t time_ns,
                  double budget_scale) {
    *slices =
        (struct slices){writer,
                        {{.start_ns = time_ns}, time_ns, {.pool = pool}, FIRST_ROW_BYTES},
                        {{.start_ns = time_ns, .repeated = true}, time_ns, {.pool = pool}, FIRST_REPEATED_ROW_BYTES},
                        time_ns,
                        budget_scale,
                        FIRST_BYTES * budget_scale,
                        time_ns};
    slices->current.end_ns = next_end_ns(slices, time_ns);
}

static double earned_bytes(const struct slices *slices, int64_t time_ns) {
    double seconds = to_seconds(time_ns - slices->first_ns);
    return (BYTES_A_SECOND * seconds + BYTES_A_ROOT_SECOND * sqrt(seconds)) * slices->budget_scale;
}

/* Returns the bytes that it took. */
static uint64_t write_row(struct chunk_writer *writer, const struct slice *slice, const struct weighted_sample *row) {
    uint64_t before = chunk_writer_bytes(writer);
    struct catalog *catalog = &writer->encoder.catalog;
    const struct profiled_thread *profiled_thread = row->profiled_thread;
    struct spent_entry spent = {stack_symbolizer_name(&writer->stack_symbolizer, catalog, row->stack),
                                row->ns,
                                row->samples,
                                profiled_thread->process,
                                profiled_thread->thread,
                                stack_symbolizer_name(&writer->stack_symbolizer, catalog, profiled_thread->routine),
                                profiled_thread->is_main,
                                row->during,
                                row->activity,
                                row->wait,
                                row->in_region,
                                slice->head.repeated,
                                profiled_thread->pid,
                                profiled_thread->several_threads};
    chunk_writer_write(writer, &(struct entry){ENTRY_SPENT, slice->end_ns, .spent = spent}, NULL);
    return chunk_writer_bytes(writer) - before;
}

/* What a row takes is known only once it is written, so any that come after `most_bytes` lose their stacks. Returns the
 * bytes of those that were not in hitches. */
static double write_slice(struct chunk_writer *writer, struct slice *slice, double most_bytes) {
    struct profile_table unstacked = {.pool = slice->table.pool};
    double bytes = 0, hitch_bytes = 0, rows = 0;
    profile_table_sort(&slice->table);
    chunk_writer_write(writer, &(struct entry){ENTRY_SLICE, slice->end_ns, .slice = slice->head}, NULL);
    ARRAY_EACH (row, slice->table.rows) {
        if (bytes > most_bytes) {
            struct weighted_sample bare = *row;
            bare.stack = NULL;
            profile_table_add(&unstacked, &bare);
            continue;
        }
        double row_bytes = (double)write_row(writer, slice, row);
        bytes += row_bytes;
        hitch_bytes += row->during == DURING_HITCH ? row_bytes : 0;
        rows++;
    }
    if (rows != 0)
        slice->row_bytes += (bytes / rows - slice->row_bytes) / 2;
    ARRAY_EACH (row, unstacked.rows)
        bytes += (double)write_row(writer, slice, row);
    profile_table_clear(&unstacked);
    return bytes - hitch_bytes;
}

static void add_frames(struct slice_frames *sum, struct slice_frames more) {
    sum->on_time += more.on_time;
    sum->hitches += more.hitches;
}

static void add_to_past(struct slice *past, const struct slice *slice) {
    past->end_ns = slice->end_ns;
    past->head.has_regions = slice->head.has_regions;
    past->head.regions_ns += slice->head.regions_ns;
    add_frames(&past->head.frames, slice->head.frames);
    add_frames(&past->head.region_frames, slice->head.region_frames);
    ARRAY_EACH (row, slice->table.rows)
        profile_table_add(&past->table, row);
}

/* Hitches are what a recording is for, so their rows come on top of the token bucket. */
static void write_current(struct slices *slices, double bytes) {
    struct slice *slice = &slices->current;
    double most_bytes = (double)file_writer_chunk_size(slices->writer->file);
    double rows = bytes / slice->row_bytes;
    ARRAY_EACH (row, slice->table.rows)
        rows += row->during == DURING_HITCH;
    profile_table_thin(&slice->table, (size_t)fmin(rows, most_bytes / 2 / slice->row_bytes),
                       HITCH_WEIGHT * HITCH_WEIGHT);
    slices->budget_bytes -= write_slice(slices->writer, slice, most_bytes);
    if (file_writer_drops_segments(slices->writer->file))
        add_to_past(&slices->past, slice);
    profile_table_clear(&slice->table);
    slice->head = (struct slice_entry){slice->end_ns, .has_regions = slice->head.has_regions};
}

void slices_advance(struct slices *slices) {
    int64_t time_ns = slices->current.end_ns;
    slices->budget_bytes += earned_bytes(slices, time_ns) - earned_bytes(slices, slices->refilled_ns);
    slices->budget_bytes = fmin(slices->budget_bytes, 2 * FIRST_BYTES * slices->budget_scale);
    slices->refilled_ns = time_ns;
    if (slices->budget_scale == 0 || slices->budget_bytes > 0)
        write_current(slices, slices->budget_scale != 0 ? slices->budget_bytes / 4 : INFINITY);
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
    double most_bytes = (double)file_writer_chunk_size(slices->writer->file);
    struct slice copy = {
        past->head, past->end_ns, {past->table.pool, .draws = (uint64_t)past->end_ns}, past->row_bytes};
    ARRAY_EACH (row, past->table.rows)
        profile_table_add(&copy.table, row);
    profile_table_thin(&copy.table, (size_t)(most_bytes / 2 / past->row_bytes), HITCH_WEIGHT);
    write_slice(slices->writer, &copy, most_bytes / 4 * 3);
    past->row_bytes = copy.row_bytes;
    profile_table_clear(&copy.table);
}

void slices_limit_memory(struct slices *slices, bool halve) {
    struct profile_table *tables[] = {&slices->current.table, &slices->past.table};
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        if (halve || tables[index]->rows.count > 2 * MAX_ROWS)
            profile_table_thin(tables[index], tables[index]->rows.count / 2, HITCH_WEIGHT);
}

void slices_free(struct slices *slices) {
    profile_table_clear(&slices->current.table);
    profile_table_clear(&slices->past.table);
}
