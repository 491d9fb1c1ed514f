/* Fills in a cause from the steps that its excess was spent in: the thread, the waits on the way, the file, the zones,
 * and what another process did meanwhile. */
#pragma once

#include "analysis/cause/cause.h"

/* Those of `times` that have the kind, and lie in the culprit. The caller frees the result. */
attributed_array times_in_culprit(const attributed_array *times, const struct walked_frame *frame, uint64_t kind,
                                  const struct culprit *culprit);

/* The step in the middle of them all, by time: it lies in the largest of them more often than not. */
const struct step *typical_step(const attributed_array *times);

/* `inside` is from times_in_culprit, and not empty. */
struct cause describe_cause(const attributed_array *inside, const struct walked_frame *frame,
                            const struct culprit *culprit, const struct usual *usual, int64_t excess_ns);

/* The wait of a link on the way to `step`. */
struct via_step via_step_of(const struct walked_frame *frame, int32_t link, const struct step *step);
