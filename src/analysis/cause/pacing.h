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
    uint32_t vsync_frames; /* those that blocked in the swap until a refresh */
};

enum pacing_role {
    NOT_PACING,
    PACING_LIMITER, /* the program's own, or one that sleeps inside the present */
    PACING_SWAP,
    PACING_ROLES,
};

void pacing_learn(struct pacing_places *pacing, const struct walked_frame *on_time);
void pacing_free(struct pacing_places *pacing);

enum pacing_role pacing_role_of(const struct pacing_places *pacing, const struct walked_frame *frame,
                                const struct step *step);

/* For how long the limiter and the swap may each wait in a frame and only be pacing it. */
struct pacing_allowance {
    int64_t allowed_ns[PACING_ROLES], spent_ns[PACING_ROLES];
};

struct pacing_allowance pacing_allowance_of(const struct pacing_places *pacing, const struct walked_frame *frame);

/* Whether the step paces the frame, and together with the like steps did not go on for too long to be only that. */
bool pacing_excuses(const struct pacing_places *pacing, const struct pacing_allowance *allowance,
                    const struct walked_frame *frame, const struct step *step);

/* Whether the frame missed a refresh and its swap then waited for the next one, as most on-time frames' swaps do. */
bool pacing_missed_vsync(const struct pacing_places *pacing, const struct walked_frame *frame);
