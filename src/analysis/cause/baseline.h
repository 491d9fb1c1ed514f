/* What a stream's recent on-time frames spent their time on. */
#pragma once

#include "analysis/cause/walked_frame.h"

/* In place of a part's key, for a function's time in all of them. */
enum { ANY_PART = 0 };

/* A place where frames block in a way that may be their pacing. */
struct pacing_wait {
    uint64_t key, part;
    enum kind kind;
    int64_t ns;
};

/* A zeroed one is empty. Old frames fade out, which bounds its size. */
struct baseline {
    uint32_t frames;
    struct map ns; /* by part, and by part and function */
    ARRAY(struct pacing_wait) pacing_waits;
};

void baseline_add(struct baseline *baseline, const struct walked_frame *frame);
void baseline_free(struct baseline *baseline);

/* Steps with one thread group and one kind are one part. */
uint64_t part_key(const struct walked_frame *frame, const struct step *step);

/* The mean time in a part, less its usual pacing. */
int64_t baseline_part_ns(const struct baseline *baseline, uint64_t part, int64_t expected_ns);

/* The mean time that a part has this function on its stack. */
int64_t baseline_function_ns(const struct baseline *baseline, uint64_t part, const struct location *location);

/* Whether the step is the wait that fills up an on-time frame: a limiter's sleep, or the swap. */
bool baseline_is_pacing(const struct baseline *baseline, const struct walked_frame *frame, const struct step *step);

/* Adds `ns` under hash_mix(part, function_key) for each function on the stack, once however often it recurs. */
void count_functions(struct map *map, uint64_t part, const struct stack *stack, int64_t ns);
