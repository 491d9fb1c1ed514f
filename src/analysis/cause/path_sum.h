/* The critical paths of many frames of one stream, added up by thread and kind. */
#pragma once

#include "analysis/cause/baseline.h"
#include "analysis/frames/judge.h"
#include "model/frame_range.h"

enum frame_choice { CHOOSE_ALL, CHOOSE_LATE, CHOOSE_ON_TIME };

/* A zeroed one asks for no frames. */
struct path_request {
    struct frame_range range;
    enum frame_choice choice;
};

/* Its name and priority are the last that it had on the path. */
struct path_thread {
    uint32_t id; /* the kernel's, or the handle that its program gave it */
    bool is_declared;
    struct thread_group thread_group;
    struct priority priority;
    uint32_t roles;
    int64_t ns;
};

struct path_total {
    size_t thread; /* an index; 0 in the totals by kind */
    const char *kind;
    int64_t ns;
    int64_t no_guest_waker_ns; /* the part of a declared wait that no declared thread ended */
};

typedef ARRAY(struct path_total) path_total_array;

/* A zeroed one is empty. The times in each array sum to `total_ns`. */
struct path_sum {
    uint64_t frames;
    uint64_t frames_without_detail; /* asked for too, but left out */
    struct frame_range numbers;     /* of the first and the last frame that was added */
    int64_t total_ns;
    ARRAY(struct path_thread) threads;
    path_total_array totals, kinds;
    struct map thread_places, total_places, kind_places; /* 1 + an index */
};

bool path_request_holds(const struct path_request *request, uint64_t number, enum frame_class class);

void path_sum_add(struct path_sum *sum, uint64_t number, const struct walked_frame *frame);

/* Puts the largest first in every array. No frame may be added afterwards. */
void path_sum_sort(struct path_sum *sum);
void path_sum_free(struct path_sum *sum);
