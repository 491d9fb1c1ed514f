/* Zones and trace lines come by the million, and most are never written. So a batch holds them packed, in series of one
 * thread each, which can be passed over whole. */
#pragma once

#include "base/units.h"
#include "model/entry.h"

enum { HELD_LENGTH_BITS = 26, SERIES_BYTES = 16 << 10 };

/* A packed zone. A zone that is too long for this form is stored as an ordinary event. */
struct held_zone {
    const char *name;
    uint32_t end_ns; /* after the series' base */
    uint32_t length_ns : HELD_LENGTH_BITS, depth : 6;
};

/* A packed trace line. */
struct held_line {
    const char *site;
    uint32_t time_ns; /* after the series' base */
    uint16_t word_count;
    bool written; /* at once, before retention decided whether to keep its time */
    uint64_t words[];
};

struct series {
    uint32_t process, thread;
    uint32_t pid, tid;       /* of lines */
    const char *thread_name; /* likewise */
    int64_t base_ns;
    int64_t start_ns, end_ns; /* of them all */
    size_t count;             /* of lines, only those that are yet to be written */
    size_t size;
    void *items;
};

typedef ARRAY(struct series) series_array;

/* A series that is still growing. A zeroed one is empty. */
struct series_builder {
    struct series series;
    uint64_t words[SERIES_BYTES / sizeof(uint64_t)];
};

static inline bool series_can_take(const struct series_builder *builder, uint32_t process, uint32_t thread,
                                   int64_t end_ns, size_t size) {
    const struct series *series = &builder->series;
    return series->count && series->process == process && series->thread == thread &&
           (uint64_t)(end_ns - series->base_ns) <= UINT32_MAX && series->size + size <= SERIES_BYTES;
}

/* Returns the place for the item. */
static inline void *series_add(struct series_builder *builder, int64_t start_ns, int64_t end_ns, size_t size) {
    struct series *series = &builder->series;
    series->start_ns = min_ns(series->start_ns, start_ns);
    series->end_ns = max_ns(series->end_ns, end_ns);
    series->count++;
    series->size += size;
    return (char *)builder->words + series->size - size;
}

/* Moves what the builder has to `finished`, with its items in `arena`. */
void series_finish(struct series_builder *builder, series_array *finished, struct arena *arena);

/* Call it on an empty builder. */
void series_begin(struct series_builder *builder, uint32_t process, uint32_t thread, int64_t time_ns);

static inline size_t held_line_size(size_t word_count) {
    return sizeof(struct held_line) + word_count * sizeof(uint64_t);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declared name
#define EACH_HELD_LINE(line, series)                                                                        \
    for (struct held_line *line = (series)->items; (char *)line < (char *)(series)->items + (series)->size; \
         line = (void *)((char *)line + held_line_size(line->word_count)))
// NOLINTEND(bugprone-macro-parentheses)

/* Sets the members that a trace has. */
static inline void unpack_line(const struct series *series, const struct held_line *line, struct entry *entry) {
    entry->type = ENTRY_TRACE;
    entry->time_ns = series->base_ns + line->time_ns;
    entry->trace = (struct trace_entry){
        series->pid, series->tid, series->thread_name, line->site, {line->words, line->word_count}};
}

struct event unpack_zone(const struct series *series, size_t index);
