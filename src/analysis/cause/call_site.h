/* A cause in the program's terms: the activity, and the place in the program's own code that asked for it. Sentences
 * are made from a call site, and hitches are grouped by it. */
#pragma once

#include "analysis/cause/activities.h"
#include "analysis/cause/cause.h"

enum { SITE_MAX_FRAMES = 3 };

struct call_site {
    const struct known_activity *activity; /* null if there is none */
    const struct location *injected;       /* the preloaded library or layer whose own time it was; or null */

    /* With an activity. A library's thread works for a thread of the program, which is then the one to name. */
    struct thread_group thread_group;
    uint8_t via_count; /* the waits that lead to `thread_group`; fewer than the cause has if that thread only waited */
    uint8_t via_first; /* so many of those are a Direct3D layer's waits for the game, which go without saying */
    const struct stack *call; /* the library's function that the program called, if it is worth naming; or null */
    /* The program's function, those that it is inlined in, and then their caller. */
    const struct stack *frames[SITE_MAX_FRAMES];
    uint8_t frame_count;
    bool has_caller; /* the last frame is that caller, which is not part of the site's identity */

    /* With none: the cause's stack without the insides of a library, and its bits of `unusual`. */
    const struct stack *stack;
    uint64_t unusual;
};

struct call_site call_site_of(const struct cause *cause);

/* Whether two sites with activities are in one function. They may be from different recordings. */
bool same_call_site(const struct call_site *a, const struct call_site *b);

/* Takes out of a site with an activity the functions that `other` does not share. */
void call_site_keep_shared(struct call_site *site, const struct call_site *other);

/* Where a thread happened to be when it lost its CPU says nothing of why. */
bool stack_matters(enum kind kind);

/* Whether the cause is work that the thread did, however much of that time went to faults or to lacking a CPU. */
static inline bool cause_is_work(const struct cause *cause) {
    return cause->kind == KIND_CPU || cause->kind == KIND_FAULTS || cause->extra_work_ns;
}

/* Whether two threads have one role. Threads that start in one routine do if they `did_the_same`, or if their names
 * differ only from a number on. They may be from different recordings. */
bool same_role(const struct thread_group *a, const struct thread_group *b, bool did_the_same);
