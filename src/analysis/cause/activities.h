/* Well-known activities, such as compiling a shader, told by the modules and functions on a stack. */
#pragma once

#include "model/catalog.h"

enum activity_trait {
    TRAIT_NAMES_CALL = 1, /* the library function that the program called is worth naming */
    TRAIT_IS_WAIT = 2,    /* the activity's words already say that the thread waited */
    TRAIT_IS_BROAD = 4,   /* the row says only whose code ran, so it fits no wait and yields to a closer description */
    TRAIT_WORKS_FOR_CALLER = 8, /* the work is said to be "for" the program's function, which did not ask for it */
};

/* Shell patterns, ended by null. */
typedef const char *const *pattern_list;

struct known_activity {
    const char *key;     /* in JSON, and in ui/text/advice_table.c */
    const char *done;    /* by the program's thread: "loaded a font" */
    const char *awaited; /* from a library's thread: "waited for a font to load" */
    uint32_t traits;     /* enum activity_trait */
    pattern_list functions, modules, threads;
    pattern_list driver_modules; /* modules that count only when a graphics driver called them */
};

/* Null past the last. */
const struct known_activity *known_activity_at(size_t index);

struct activity_match {
    const struct known_activity *activity; /* null if there is none */
    const struct stack *frame;             /* the outermost frame that matched; null if only the thread's name did */
};

/* Looks no further out than the innermost frame of a script. */
struct activity_match find_activity(const struct stack *stack, const char *thread_name);

/* Whether the code is the C runtime, a library that the system installed, or a well-known one that programs bundle. */
bool location_is_third_party(const struct location *location);

/* Where the program's author would make a fix: in a script's function that on-time frames lack, or else in the
 * innermost one that is no third party's. Null if there is none. `unusual` has a bit for each frame, from the
 * innermost. */
const struct stack *frame_to_fix(const struct stack *stack, uint64_t unusual);

/* "preloaded" or "Vulkan layer" for code that the user's setup put into the program; otherwise null. */
const char *injected_as(const struct location *location);
