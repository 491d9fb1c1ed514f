/* Any word above the stack pointer could be where the frame pointer points, and two kinds of wrong ones also unwind
 * well: the frames of callers further up, and frames of calls long finished that linger in uninitialised variables.
 * So the function's prologue is asked first how large its frame is. Failing that, the lowest word wins that returns
 * after a direct call to the function, or else the lowest whose caller could have called it. */
#include "recorder/symbols/scan.h"

enum { TRIAL_FRAMES_MAX = 512, TRIALS_MAX = 64 };

struct search {
    const struct walk *walk;
    const struct cursor *cursor;
    struct code_address function; /* where the cursor's function starts; with no binary if that is not known */
    unsigned wanted;              /* the register */
};

enum link {
    LINK_UNKNOWN, /* an indirect call, or one through a stub */
    LINK_TO_FUNCTION,
    LINK_ELSEWHERE, /* which is still right if that callee ended in a tail call */
};

/* Whether the call in which `caller` stands went to the function. */
static enum link link_from(const struct search *search, const struct cursor *caller) {
    const struct binary *binary = caller->place.binary;
    if (!binary || !caller->in_call || !search->function.binary)
        return LINK_UNKNOWN;
    int64_t distance = rules_find(search->walk->rules, binary, caller->place.address)->rule.call_distance;
    if (!distance)
        return LINK_UNKNOWN;
    uint64_t target = caller->place.address + 1 + (uint64_t)distance;
    return binary == search->function.binary && target == search->function.address ? LINK_TO_FUNCTION : LINK_ELSEWHERE;
}

static bool lies_in_function(const struct search *search, struct code_address place) {
    if (place.binary != search->function.binary)
        return false;
    const struct rule *rule = &rules_find(search->walk->rules, place.binary, place.address)->rule;
    return rule->has_function && place.address - rule->function_offset == search->function.address;
}

/* Finds the caller that the function would have if the register held `value`. */
static bool step_with(const struct search *search, uint64_t value, struct cursor *caller) {
    *caller = *search->cursor;
    cursor_set(caller, search->wanted, value);
    return cursor_step(search->walk, caller) == STEP_DONE && caller->place.binary &&
           rules_return_site(search->walk->rules, caller->place.binary, caller->place.address + 1) == SITE_CALL;
}

/* A realigned frame finds its caller through a pointer, for which any pointer into the stack could pass. But it also
 * keeps a copy of the return address, so that its frame record is complete. */
static bool is_frame_record(const struct search *search, uint64_t fp, const struct cursor *caller) {
    uint64_t word = 0;
    return stack_read(search->walk->stack, fp + WORD_BYTES, &word) && machine_plain_address(word) == caller->pc;
}

/* Unwinds from a supposed caller, and says how that ends. */
static enum step follow(const struct search *search, struct cursor cursor) {
    for (int count = 0; count < TRIAL_FRAMES_MAX; count++) {
        struct code_address callee = cursor.place;
        enum step result = cursor_step(search->walk, &cursor);
        if (result != STEP_DONE)
            return result;
        /* A call to the function that returns from another one: that is the real frame, and those below are stale. */
        if (link_from(search, &cursor) == LINK_TO_FUNCTION && !lies_in_function(search, callee))
            return STEP_FAILED;
    }
    return STEP_PAST_COPY;
}

static bool guess_from_prologue(const struct search *search, const struct rule *rule, uint64_t *value) {
    if (!search->function.binary || rule->kind != RULE_SIMPLE)
        return false;
    *value = search->cursor->registers[REGISTER_SP] + rule->frame_bytes - (uint64_t)rule->cfa_offset;

    struct cursor caller;
    if (!step_with(search, *value, &caller))
        return false;
    if (link_from(search, &caller) == LINK_TO_FUNCTION)
        return true;
    enum step end = follow(search, caller);
    return end == STEP_ROOT || end == STEP_PAST_COPY;
}

/* Whether the function is also among the callers from `cursor` up. */
static bool recurs(const struct search *search, struct cursor cursor) {
    for (int count = 0; count < TRIAL_FRAMES_MAX && cursor_step(search->walk, &cursor) == STEP_DONE; count++)
        if (link_from(search, &cursor) == LINK_TO_FUNCTION)
            return true;
    return false;
}

enum merit {
    MERIT_NONE,
    MERIT_RUNS_OFF_COPY, /* a copy need not reach the root */
    MERIT_REACHES_ROOT,
    MERIT_CERTAIN, /* nothing further up can be better */
};

static enum merit judge(const struct search *search, struct cursor caller, enum link link) {
    enum step end = follow(search, caller);
    if (end != STEP_ROOT && end != STEP_PAST_COPY)
        return MERIT_NONE;
    /* A direct call further up, which would otherwise win, may belong to an outer run of the same function. */
    if (link == LINK_TO_FUNCTION || recurs(search, caller))
        return MERIT_CERTAIN;
    if (end == STEP_ROOT)
        return MERIT_REACHES_ROOT;
    /* One return address after an indirect call is too little to go on. */
    return cursor_step(search->walk, &caller) == STEP_DONE ? MERIT_RUNS_OFF_COPY : MERIT_NONE;
}

static bool try_each_word(const struct search *search, uint64_t *value) {
    enum merit best = MERIT_NONE;
    int trials = 0;
    uint64_t word = 0;
    for (uint64_t candidate = search->cursor->registers[REGISTER_SP];
         best != MERIT_CERTAIN && trials < TRIALS_MAX && stack_read(search->walk->stack, candidate, &word);
         candidate += WORD_BYTES) {
        struct cursor caller;
        if (!step_with(search, candidate, &caller) ||
            (search->wanted == REGISTER_FP && !is_frame_record(search, candidate, &caller)))
            continue;
        enum link link = link_from(search, &caller);
        if (link == LINK_ELSEWHERE || (link == LINK_UNKNOWN && best == MERIT_REACHES_ROOT))
            continue;
        trials++;
        enum merit merit = judge(search, caller, link);
        if (merit > best) {
            best = merit;
            *value = candidate;
        }
    }
    return best != MERIT_NONE;
}

bool scan_for_frame_pointer(const struct walk *walk, struct cursor *cursor) {
    struct code_address place = cursor->place;
    struct rule rule = rules_find(walk->rules, place.binary, place.address)->rule;
    struct search search = {walk, cursor, .wanted = rule.kind == RULE_SIMPLE ? rule.cfa_register : REGISTER_FP};
    if (cursor_knows(cursor, search.wanted))
        return false;
    if (rule.has_function)
        search.function = (struct code_address){place.binary, place.address - rule.function_offset};

    uint64_t value = 0;
    if (!guess_from_prologue(&search, &rule, &value) && !try_each_word(&search, &value))
        return false;
    cursor_set(cursor, search.wanted, value);
    return true;
}
