/* What a stream's recent on-time frames spent their time on. It follows the scene: once the frames' work has clearly
 * changed, as from a menu to a level, those from before the change no longer count. */
#pragma once

#include "analysis/cause/costs.h"
#include "analysis/cause/pacing.h"

enum scope {
    ON_PATH,    /* time on the critical path */
    ANY_THREAD, /* the most time that any one thread had, on the path or beside it */
    SCOPES,
};

struct baseline_frame {
    struct map costs[SCOPES];
    int64_t end_ns;
    int64_t work_ns; /* the path without its pacing */
};

/* A zeroed one is empty. */
struct baseline {
    struct pacing_places pacing;
    ARRAY(struct baseline_frame) frames; /* the latest, oldest first */
    size_t scene_frames;                 /* how many of the last of them count */
    size_t aside;                        /* how many more lie just past the end of `frames` */
    struct moments scene[SCOPES];        /* their costs */
    uint64_t added;                      /* how many frames there ever were */
    int64_t samples, samples_ns;         /* recent CPU samples, and the CPU time between them */
};

void baseline_add(struct baseline *baseline, struct walked_frame *on_time);
void baseline_free(struct baseline *baseline);

/* Frames may be on time while another thread falls behind, and are then no ordinary ones. This sets aside the frames
 * that end after `time_ns`, as far as enough are left. Call one of the next two before any other frame is added. */
void baseline_set_aside(struct baseline *baseline, int64_t time_ns);
void baseline_take_back(struct baseline *baseline);
void baseline_drop_aside(struct baseline *baseline);

/* The usual CPU time between two samples. */
int64_t baseline_sample_period_ns(const struct baseline *baseline);

/* How much longer a frame may take than the usual one, and still be on time. */
int64_t baseline_slack_ns(const struct baseline *baseline, const struct frame_evidence *evidence);

static inline bool baseline_is_pacing(const struct baseline *baseline, const struct walked_frame *frame,
                                      const struct step *step) {
    return pacing_role_of(&baseline->pacing, frame, step) != NOT_PACING;
}

/* What some of a late frame's time is held against. */
struct usual {
    const struct baseline *baseline;
    enum scope scope;
    double frames; /* how many frames' worth of work that time may hold */
};

/* The usual cost of a whole kind of time, of a role in it, or of a zone. */
int64_t usual_ns(const struct usual *usual, uint64_t kind, uint64_t what);

/* The usual cost of a function. The mean errs on the high side. */
struct cost_estimate usual_function_cost(const struct usual *usual, uint64_t kind, uint64_t function);

/* Short runs of work often get no sample, and so no stack. Functions' costs times this make up for that. */
double usual_scale(const struct usual *usual, uint64_t kind);
