/* Chooses a waker among the threads that may have ended a wait whose wake nobody saw. */
#pragma once

#include "analysis/graph/thread_states.h"

/* With more threads than this, a process has too many candidates to be worth the search. */
enum { MAX_CANDIDATE_THREADS = 128 };

struct waker_candidate {
    uint64_t thread;
    int fit;         /* how well the evidence fits; 0 if it does not */
    int64_t stop_ns; /* when the thread stopped working, or else when the wait ended */
};

typedef ARRAY(struct waker_candidate) waker_candidates;

/* Returns an inferred wake by the thread that fits best and stopped last, with `or_thread` if a second fits as well.
 * Of a pool, whose threads share a start routine, only the last to stop counts. The wake has no thread if three fit.
 * Frees the array. */
struct wake choose_waker(waker_candidates *candidates, const struct timelines *timelines);

/* JD_WAIT_SPIN or JD_WAIT_YIELD if the stack, or the running interval, is in such a loop; else JD_WAIT_NONE. */
enum jd_wait spin_in(const struct stack *stack);
enum jd_wait spin_of(const struct state_interval *interval);

/* Whether the thread had work to do. Collecting garbage is work; spinning, or being held up by a collection, is not. */
bool interval_is_busy(const struct state_interval *interval);

/* How much of an interval lies between two times. */
int64_t interval_overlap_ns(const struct state_interval *interval, int64_t from_ns, int64_t until_ns);
