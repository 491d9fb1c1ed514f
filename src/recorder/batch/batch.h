/* The entries of a short time. The collector fills a batch, the unwinding stage turns its copies of stacks into
 * addresses, and the retention stage names and writes what is worth keeping. */
#pragma once

#include "base/array.h"
#include "recorder/batch/code_job.h"
#include "recorder/batch/jit_change.h"
#include "recorder/batch/series.h"

struct raw_stack {
    uint32_t depth;
    bool whole;
    struct code_address frames[]; /* innermost first */
};

struct item {
    struct entry entry;
    const struct raw_stack *stack; /* an event's, or a thread's routine; may be null */
};

/* How many more calls a function has had, while the program's own profile was off (outside) and on (inside). */
struct call_count {
    struct code_address function; /* until the jobs are done, its address is a function number */
    uint64_t outside, inside;
    uint32_t process, thread; /* the latter is 0 if it is not known */
    int64_t since_ns, until_ns;
};

typedef ARRAY(struct call_count) call_count_array;

struct call_list {
    const struct code_address *functions; /* by function number; filled in with the jobs */
    const uint64_t *calls;
    size_t count;
    bool is_partial;
};

/* Something for the retention stage that is no part of the recording. */
struct request {
    enum { REQUEST_REST, REQUEST_MOVE, REQUEST_TOTALS, REQUEST_RESET, REQUEST_RESULTS } kind;
    size_t after_items; /* its place among the batch's items */
    int64_t time_ns;
    uint32_t stream;
    uint32_t number; /* a request's ticket */
    int fd;          /* of the asker's segment */
    /* For the last two kinds, which are about a process's own profile. */
    uint32_t process;
    uint32_t offset, room; /* for the answer */
    struct call_list calls;
};

struct announced_change {
    uint32_t process;
    size_t order; /* in the batch */
    struct jit_change change;
};

/* Text in its entries lives in its arena, or as long as the collector. */
struct batch {
    struct batch *next;
    int64_t time_ns; /* whatever had been written by then is in this batch or an earlier one */
    ARRAY(struct item) items;
    series_array zones, lines;
    ARRAY(struct request) requests;
    call_count_array calls;
    size_t replies_due; /* requests that the program is waiting on */
    struct cost cost;   /* the program's part, since the start */
    struct arena arena;
    bool urgent; /* it ends with a stall, which is written at once */

    ARRAY(struct code_job) jobs;
    ARRAY(struct announced_change) jit_changes; /* which come before all the jobs */
    struct arena job_arena;                     /* what the jobs point to */
    bool has_files_to_open;                     /* which may soon be deleted, so the batch should not wait */
};

void batch_add(struct batch *batch, const struct entry *entry, const struct raw_stack *stack);
void batch_add_event(struct batch *batch, const struct event *event, const struct raw_stack *stack);
const struct raw_stack *batch_copy_stack(struct batch *batch, const struct raw_stack *stack);

/* About how many events it would make in a file. */
size_t batch_event_count(const struct batch *batch);

size_t batch_bytes(const struct batch *batch);
void batch_free(struct batch *batch);

static inline size_t raw_stack_size(uint32_t depth) {
    return sizeof(struct raw_stack) + depth * sizeof(struct code_address);
}

/* A zeroed one is empty. */
struct batch_list {
    struct batch *first, *last;
    size_t bytes;
};

void batch_list_push(struct batch_list *list, struct batch *batch);

/* Null when empty. */
struct batch *batch_list_pop(struct batch_list *list);
void batch_list_free(struct batch_list *list);
