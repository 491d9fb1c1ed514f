/* Tells the waits that fill up a frame until its refresh (a limiter's sleep or spin, or the swap) from its work. */
#pragma once

#include "analysis/cause/walked_frame.h"

/* A place where on-time frames wait in a way that may be their pacing. */
struct pacing_place {
    uint64_t key;
    enum kind kind;
    int64_t ns;
};

/* A zeroed one knows no places. Old frames fade out. */
struct pacing_places {
    uint32_t frames;
    ARRAY(struct pacing_place) places;
    int64_t swap_ns; /* blocked in the graphics driver */
};

enum pacing_role {
    NOT_PACING,
    PACING_LIMITER, /* the program's own, or one that sleeps inside the present */
    PACING_SWAP,
};

void pacing_learn(struct pacing_places *pacing, const struct walked_frame *on_time);
void pacing_free(struct pacing_places *pacing);

enum pacing_role pacing_role_of(const struct pacing_places *pacing, const struct walked_frame *frame,
                                const struct step *step);

/* Whether on-time frames block in the swap, as they do with vsync. */
bool pacing_has_vsync(const struct pacing_places *pacing);
