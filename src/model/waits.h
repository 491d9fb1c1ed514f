/* The words for each kind of wait. wire/waits.h has the table. */
#pragma once

#include "wire/waits.h"

struct wait_words {
    const char *name;         /* "mutex" */
    const char *profile_name; /* "[mutex]" */
    const char *noun;         /* "a mutex" */
    const char *io_verb;      /* "waited to read"; empty unless the wait is for I/O */
};

/* A number outside the table gets the words of JD_WAIT_NONE. */
const struct wait_words *wait_words(enum jd_wait wait);

static inline const char *wait_name(enum jd_wait wait) {
    return wait_words(wait)->name;
}

static inline const char *wait_noun(enum jd_wait wait) {
    return wait_words(wait)->noun;
}

static inline bool wait_is_on_lock(enum jd_wait wait) {
    return jd_wait_class_of(wait) == JD_ENDED_BY_UNLOCK;
}

/* Whether only another thread, or a timeout, can end it. */
static inline bool wait_is_on_thread(enum jd_wait wait) {
    return wait_is_on_lock(wait) || jd_wait_class_of(wait) == JD_ENDED_BY_THREAD;
}
