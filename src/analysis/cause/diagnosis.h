/* Why one frame was late: the parts of its path with the most excess over on-time frames. */
#pragma once

#include "analysis/cause/candidate.h"

enum { MAX_CAUSES = 3 };

struct diagnosis {
    struct candidate first; /* its cause has the most excess */
    size_t other_count;
    struct cause others[MAX_CAUSES - 1];      /* each would have made the frame late by itself too */
    struct cause_excess excesses[MAX_CAUSES]; /* of the first, and then of the others */
};

/* The baseline loses any frames that turn out to have led up to the hitch. */
void diagnose(struct diagnosis *diagnosis, const struct walked_frame *frame, struct baseline *baseline);
void diagnosis_free(struct diagnosis *diagnosis);
