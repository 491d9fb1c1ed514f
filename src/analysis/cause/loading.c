#include "analysis/cause/loading.h"

#include <ctype.h>
#include <stdio.h>

#include "base/units.h"

static const int64_t SMOOTH_NS = SECOND / 2;

/* A stream that is never on time is playing all the same after so many frames. */
enum { MOST_START_UP_FRAMES = 120, LONGEST_NAME = 128 };

void start_up_add(struct start_up *start_up, const struct frame *frame) {
    if (start_up->has_ended)
        return;
    if (frame->class >= FRAME_FREEZE)
        *start_up = (struct start_up){0};
    if (frame_is_hitch(frame) || !start_up->end_ns)
        start_up->end_ns = frame_is_hitch(frame) ? frame->present.time_ns : frame->start_ns;
    start_up->smooth_ns += frame->class == FRAME_ON_TIME ? frame_interval_ns(frame) : 0;
    start_up->ran_smoothly = start_up->smooth_ns >= SMOOTH_NS;
    start_up->has_ended = start_up->ran_smoothly || ++start_up->frames >= MOST_START_UP_FRAMES;
}

/* "LoadLevel", "Level::load" and "load_level" differ only in case, order and punctuation. */
static bool names_level_load(const char *function) {
    static const char *const VERBS[] = {"load", "setup", "restart", "change"};
    static const char *const NOUNS[] = {"level", "map", "scene", "world", "stage"};
    char letters[LONGEST_NAME], joined[32];
    size_t length = 0;
    for (; *function && length + 1 < sizeof letters; function++)
        if (isalpha((unsigned char)*function))
            letters[length++] = (char)tolower((unsigned char)*function);
    letters[length] = '\0';
    for (size_t verb = 0; verb < COUNT_OF(VERBS); verb++) {
        for (size_t noun = 0; strstr(letters, VERBS[verb]) && noun < COUNT_OF(NOUNS); noun++) {
            snprintf(joined, sizeof joined, "%s%s", VERBS[verb], NOUNS[noun]);
            if (length >= strlen(joined) && !strcmp(letters + length - strlen(joined), joined))
                return true;
            snprintf(joined, sizeof joined, "%s%s", NOUNS[noun], VERBS[verb]);
            if (!strcmp(letters, joined))
                return true;
        }
    }
    return false;
}

static bool is_in_level_load(const struct stack *stack) {
    for (; stack; stack = stack->caller)
        if (!location_is_system(stack->location) && names_level_load(stack->location->function))
            return true;
    return false;
}

/* Only the presenting thread's stack counts: a level that streams in behind the play must not hold it up. */
bool is_level_load(enum frame_class class, const struct cause *cause) {
    return class == FRAME_HANDOVER ||
           (class >= FRAME_FREEZE && is_in_level_load(cause->via_count ? cause->via[0].stack : cause->stack));
}
