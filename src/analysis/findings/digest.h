/* The running profile in bounded memory: what each thread did, by the program's own functions, in a few segments of
 * the run. Segments are merged as those of a pace are, so the boundaries stay where the frame rate changed. */
#pragma once

#include "analysis/graph/timeline.h"

/* Threads of one name and start routine, in processes of one name. */
struct digest_thread {
    const char *process;
    struct thread_group thread_group;
};

struct digest_row {
    uint64_t key; /* equal for rows that differ only in their amounts, or in lines within the same functions */
    struct digest_thread thread;
    const struct stack *stack; /* from the program's own function outwards; may be null */
    float ns, samples;
    uint8_t activity; /* an enum activity */
    uint8_t wait;     /* an enum jd_wait */
    bool in_hitch;
};

struct digest_segment {
    int64_t start_ns, end_ns;
    double frames; /* of all streams */
    ARRAY(struct digest_row) rows;
};

/* A zeroed digest is empty. */
struct digest {
    ARRAY(struct digest_segment) segments;
};

/* Takes an ENTRY_SLICE or ENTRY_SPENT. Time outside frames is left out. */
void digest_add(struct digest *digest, const struct entry *entry);
void digest_free(struct digest *digest);

/* Equal for the rows of one thread. */
uint64_t digest_thread_key(const struct digest_thread *thread);

/* The innermost frame that the program's author can change; null if there is none. */
const struct stack *own_frame(const struct stack *stack);
