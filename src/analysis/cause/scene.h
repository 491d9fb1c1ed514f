/* One frame of one process image: what each thread was doing, and who woke whom. Threads are worked out on demand. */
#pragma once

#include "analysis/cause/states.h"

struct scene {
    const struct timeline *timeline;
    int64_t start_ns, end_ns;
    struct map threads;
    ARRAY(const struct event *) releases; /* by object, then time */
};

/* The timeline must be sorted, and stay as it is until the scene is closed. */
void scene_open(struct scene *scene, const struct timeline *timeline, int64_t start_ns, int64_t end_ns);
void scene_close(struct scene *scene);

/* The path's stretches last as long as the scene. */
void scene_walk(struct scene *scene, uint32_t presenter, struct path *path);

/* What a thread was doing, with its wakers, in time order. They may reach beyond the scene's times. */
const stretch_array *scene_stretches(struct scene *scene, uint32_t serial);
