/* The goal is to name an address as of a moment in the past, while a JIT compiler adds, moves and frees code.
 *
 * The table is a log: a change adds a range with its time and alters no other, and a lookup takes the newest range that
 * holds the address and is no newer than the sample. So ranges may overlap in any way, and come in any order.
 *
 *     time 10   [ update          ]
 *     time 20            [ draw       ]
 *                   a       b                 at time 15, a and b are update; at time 25, b is draw
 *
 * The index is a hierarchical grid. Each level's cells are 16 times as wide as the last's. A range is listed once, in
 * the cell of its start on the first level whose cells are no smaller than the range. An address can then lie only in a
 * range of its own cell, or of the cell before. Ranges that were replaced some seconds ago are swept out. */
#include "recorder/jit/jit_table.h"

#include "base/memory.h"
#include "base/units.h"

enum { LEVELS = 7, FIRST_CELL_BITS = 8, BITS_PER_LEVEL = 4, MOST_STEPS = 4096, FIRST_SWEEP_RANGES = 4096 };

/* Samples are unwound well within this time. */
static const int64_t HISTORY_NS = 5 * SECOND;

static uint64_t cell_of(uint64_t address, unsigned level) {
    return address >> (FIRST_CELL_BITS + BITS_PER_LEVEL * level);
}

static uint64_t bucket_key(uint64_t cell, unsigned level) {
    return cell << 3 | level;
}

static bool is_newer(const struct jit_range *range, const struct jit_range *other) {
    return range->time_ns != other->time_ns ? range->time_ns > other->time_ns : range->order > other->order;
}

static void index_range(struct jit_table *table, struct jit_range *range) {
    unsigned level = 0;
    while (cell_of(range->size - 1, level))
        level++;
    uint64_t key = bucket_key(cell_of(range->start, level), level);
    struct jit_range *newest = map_get_pointer(&table->buckets, key);
    struct jit_range **place = &newest;
    for (int step = 0; *place && is_newer(*place, range) && step < MOST_STEPS; step++)
        place = &(*place)->older;
    range->older = *place;
    *place = range;
    map_put_pointer(&table->buckets, key, newest);
    table->levels |= 1u << level;
}

/* Returns `best` unless the bucket has a newer answer. */
static const struct jit_range *search_bucket(const struct jit_range *range, uint64_t address, int64_t time_ns,
                                             const struct jit_range *best) {
    for (int step = 0; range && (!best || is_newer(range, best)) && step < MOST_STEPS; step++, range = range->older)
        if (range->time_ns <= time_ns && address - range->start < range->size)
            return range;
    return best;
}

const struct jit_range *jit_table_find(const struct jit_table *table, uint64_t address, int64_t time_ns) {
    const struct jit_range *best = NULL;
    for (unsigned level = 0; level < LEVELS; level++) {
        for (uint64_t back = 0; back < 2 && table->levels >> level & 1; back++) {
            uint64_t key = bucket_key(cell_of(address, level) - back, level);
            best = search_bucket(map_get_pointer(&table->buckets, key), address, time_ns, best);
        }
    }
    return best;
}

static bool is_replaced(const struct jit_table *table, const struct jit_range *range) {
    int64_t horizon_ns = table->newest_ns - HISTORY_NS;
    if (range->time_ns > horizon_ns)
        return false;
    return jit_table_find(table, range->start, horizon_ns) != range &&
           jit_table_find(table, range->start + range->size - 1, horizon_ns) != range;
}

static bool is_over(const struct jit_table *table, size_t count, size_t quarters) {
    return count > JIT_TABLE_MAX_RANGES / 4 * quarters || table->bytes > JIT_TABLE_MAX_BYTES / 4 * quarters;
}

static void sweep(struct jit_table *table) {
    bool *drops = allocate(table->ranges.count * sizeof *drops);
    size_t left = table->ranges.count;
    /* First the ranges that were replaced, and then as many of the oldest as must go. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t index = 0; index < table->ranges.count; index++) {
            const struct jit_range *range = table->ranges.items[index];
            if (drops[index] || !(pass ? is_over(table, left, 3) : is_replaced(table, range)))
                continue;
            drops[index] = true;
            table->bytes -= range->bytes;
            left--;
        }
    }
    map_free(&table->buckets);
    size_t kept = 0;
    for (size_t index = 0; index < table->ranges.count; index++) {
        if (drops[index])
            free(table->ranges.items[index]);
        else
            index_range(table, table->ranges.items[kept++] = table->ranges.items[index]);
    }
    table->ranges.count = table->count_after_sweep = kept;
    free(drops);
}

const char *jit_range_name(const struct jit_range *range) {
    return (const char *)(range->lines + range->line_count);
}

static const char *file_of(const struct jit_range *range) {
    return strchr(jit_range_name(range), '\0') + 1;
}

static void add(struct jit_table *table, const struct jit_change *change) {
    if (!change->size || change->size > UINT32_MAX || change->start + change->size < change->start)
        return;
    const char *name = change->name ? change->name : "";
    const char *file = change->file ? change->file : "";
    size_t name_length = strnlen(name, NAME_MAX_BYTES);
    size_t file_length = strnlen(file, NAME_MAX_BYTES);
    size_t line_bytes = change->line_count * sizeof *change->lines;
    size_t bytes = sizeof(struct jit_range) + line_bytes + name_length + file_length + 2;
    struct jit_range *range = allocate(bytes);
    *range = (struct jit_range){.start = change->start,
                                .time_ns = change->time_ns,
                                .order = table->changes++,
                                .size = (uint32_t)change->size,
                                .first_line = change->first_line,
                                .line_count = (uint32_t)change->line_count,
                                .bytes = (uint32_t)bytes,
                                .function_slot = change->function_slot,
                                .is_removed = change->kind == JD_JIT_REMOVED,
                                .frame = change->frame};
    if (line_bytes)
        memcpy(range->lines, change->lines, line_bytes);
    char *text = (char *)range->lines + line_bytes;
    memcpy(text, name, name_length);
    memcpy(text + name_length + 1, file, file_length);

    ARRAY_PUSH(table->ranges, range);
    index_range(table, range);
    table->bytes += bytes;
    table->newest_ns = max_ns(table->newest_ns, change->time_ns);
    size_t count = table->ranges.count;
    if (count > FIRST_SWEEP_RANGES + 2 * table->count_after_sweep || is_over(table, count, 4))
        sweep(table);
}

/* Moved code keeps its name at the old address too: stacks point there until the collector has updated them. */
void jit_table_change(struct jit_table *table, const struct jit_change *change) {
    if (change->kind == JD_JIT_ADDED || (change->kind == JD_JIT_REMOVED && change->size)) {
        add(table, change);
        return;
    }
    bool is_move = change->kind == JD_JIT_MOVED;
    uint64_t old_start = is_move ? change->old_start : change->start;
    const struct jit_range *old = jit_table_find(table, old_start, change->time_ns);
    if (!old || old->start != old_start || old->is_removed)
        return;
    struct jit_change result = {change->kind, change->time_ns, change->start, .size = old->size};
    if (is_move) {
        result.name = jit_range_name(old);
        result.file = file_of(old);
        result.first_line = old->first_line;
        result.function_slot = old->function_slot;
        result.frame = old->frame;
        result.lines = old->lines;
        result.line_count = old->line_count;
    }
    add(table, &result);
}

static uint32_t line_at(const struct jit_range *range, uint64_t offset) {
    size_t low = 0;
    for (size_t high = range->line_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(range->lines[middle].offset <= offset ? &low : &high) = middle;
    }
    return range->line_count ? range->lines[low].line : range->first_line;
}

const struct location *jit_range_location(const struct jit_range *range, uint64_t address, struct catalog *catalog) {
    struct location location = {catalog_string(catalog, jit_range_name(range)),
                                catalog_string(catalog, file_of(range)),
                                JIT_MODULE,
                                "",
                                .entry = range->first_line,
                                .line = line_at(range, address - range->start),
                                .flags = range->first_line ? LOCATION_SCRIPT : 0u};
    return catalog_location(catalog, &location);
}

void jit_table_free(struct jit_table *table) {
    ARRAY_EACH (range, table->ranges)
        free(*range);
    ARRAY_FREE(table->ranges);
    map_free(&table->buckets);
}
