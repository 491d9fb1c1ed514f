/* A list of threads' names, as a flag gives it: separated by commas, with * for any run of characters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { JD_NAMES_BYTES = 128, JD_LONGEST_THREAD_NAME = 15 };

/* The pattern ends at a comma. The kernel cuts a thread's name short, so the rest of a pattern may lie beyond it. */
static inline bool jd_name_matches(const char *pattern, const char *name) {
    const char *after_star = NULL;
    for (size_t at = 0, star_at = 0;;) {
        bool name_ends = at == JD_LONGEST_THREAD_NAME || !name[at];
        bool pattern_ends = !*pattern || *pattern == ',';
        if (*pattern == '*') {
            after_star = ++pattern;
            star_at = at;
        } else if (name_ends) {
            return pattern_ends || (at == JD_LONGEST_THREAD_NAME && !after_star);
        } else if (!pattern_ends && *pattern == name[at]) {
            pattern++;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++star_at;
        } else {
            return false;
        }
    }
}

static inline bool jd_names_hold(const char list[JD_NAMES_BYTES], const char *name) {
    for (size_t at = 0; list[at]; at++)
        if ((!at || list[at - 1] == ',') && jd_name_matches(list + at, name))
            return true;
    return false;
}
