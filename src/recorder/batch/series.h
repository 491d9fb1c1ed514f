/* Zones and trace lines come by the million, and most are never written. So a batch holds them packed, in series of one
 * thread each, which can be passed over whole. */
#pragma once

#include "base/units.h"
#include "model/entry.h"

enum { HELD_LENGTH_BITS = 26, DRAFT_BYTES = 16 << 10 };

/* One that is too long for this is an ordinary event. */
struct held_zone {
    const char *name;
    uint32_t end_ns; /* after the series' base */
    uint32_t length_ns : HELD_LENGTH_BITS, depth : 6;
};

struct held_line {
    const char *site;
    uint32_t time_ns; /* after the series' base */
    uint16_t word_count;
    bool written; /* it did not have to wait for a verdict */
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
struct draft {
    struct series series;
    uint64_t words[DRAFT_BYTES / sizeof(uint64_t)];
};

static inline bool draft_can_take(const struct draft *draft, uint32_t process, uint32_t thread, int64_t end_ns,
                                  size_t size) {
    const struct series *series = &draft->series;
    return series->count && series->process == process && series->thread == thread &&
           (uint64_t)(end_ns - series->base_ns) <= UINT32_MAX && series->size + size <= DRAFT_BYTES;
}

/* Returns the place for the item. */
static inline void *draft_add(struct draft *draft, int64_t start_ns, int64_t end_ns, size_t size) {
    struct series *series = &draft->series;
    series->start_ns = min_ns(series->start_ns, start_ns);
    series->end_ns = max_ns(series->end_ns, end_ns);
    series->count++;
    series->size += size;
    return (char *)draft->words + series->size - size;
}

/* Moves what the draft has to `finished`, with its items in `arena`. */
void draft_finish(struct draft *draft, series_array *finished, struct arena *arena);

/* Call it on an empty draft. */
void draft_begin(struct draft *draft, uint32_t process, uint32_t thread, int64_t time_ns);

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
