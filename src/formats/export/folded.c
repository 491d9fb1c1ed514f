#include "formats/export/folded.h"

#include <inttypes.h>

#include "analysis/profile/profile_functions.h"
#include "base/units.h"

typedef ARRAY(char) text_array;

struct line {
    const char *frames;
    uint64_t key;
};

/* The format has no escapes, so control characters, and those that would end a frame, are replaced. */
static void add_frame(text_array *text, const char *name) {
    if (text->count)
        ARRAY_PUSH(*text, ';');
    for (const unsigned char *at = (const void *)(name[0] ? name : "?"); *at; at++) {
        bool is_wide_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        ARRAY_PUSH(*text, (char)(*at == ';' ? ':' : *at < ' ' || *at == 0x7F || is_wide_control ? '?' : *at));
        at += is_wide_control;
    }
}

static void add_stack(text_array *text, const struct stack *stack) {
    if (stack->caller)
        add_stack(text, stack->caller);
    else if (stack->incomplete)
        add_frame(text, PROFILE_INCOMPLETE);
    add_frame(text, stack->location->function);
}

static void fold(text_array *text, const struct profile_stack *stack) {
    char *thread = thread_group_label(&stack->thread->thread_group);
    text->count = 0;
    add_frame(text, thread);
    free(thread);
    if (stack->stack)
        add_stack(text, stack->stack);
    if (profile_stack_label(stack))
        add_frame(text, profile_stack_label(stack));
    ARRAY_PUSH(*text, '\0');
}

static int by_frames(const void *a, const void *b) {
    return strcmp(((const struct line *)a)->frames, ((const struct line *)b)->frames);
}

void write_folded(FILE *out, const struct profile *profile, const struct profile_filter *filter) {
    ARRAY(struct line) lines = {0};
    struct map sums = {0}; /* by the hash of a line */
    struct arena arena = {0};
    text_array text = {0};
    ARRAY_EACH (stack, profile->stacks) {
        if (!stack->ns || !profile_filter_holds(filter, stack))
            continue;
        fold(&text, stack);
        uint64_t key = hash_bytes(text.items, text.count);
        if (!map_get(&sums, key))
            ARRAY_PUSH(lines, (struct line){arena_copy(&arena, text.items, text.count), key});
        map_put(&sums, key, (uint64_t)min_ns((int64_t)map_get(&sums, key) + stack->ns, TIME_MAX));
    }
    ARRAY_SORT(lines, by_frames);
    ARRAY_EACH (line, lines)
        fprintf(out, "%s %" PRIu64 "\n", line->frames, map_get(&sums, line->key));
    ARRAY_FREE(text);
    ARRAY_FREE(lines);
    map_free(&sums);
    arena_free(&arena);
}
