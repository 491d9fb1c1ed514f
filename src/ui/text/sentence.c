#include "ui/text/sentence.h"

#include "base/memory.h"
#include "model/declared.h"

enum { BRIEF_FRAMES = 3, MOST_WAITS_TOLD = 2 };

void print_thread_group(const struct printer *printer, const struct thread_group *thread_group) {
    char *label = thread_group_label(thread_group);
    print(printer, THREAD, "%s", label);
    free(label);
}

int thread_group_width(const struct thread_group *thread_group) {
    char *label = thread_group_label(thread_group);
    int width = text_width(label);
    free(label);
    return width;
}

static void print_place(const struct printer *printer, const struct location *location) {
    if (location->file[0] && location->line)
        print(printer, FAINT, " (%s:%u)", base_name(location->file), location->line);
}

static bool is_in_library(const struct stack *stack) {
    return strstr(base_name(stack->location->module), ".so");
}

/* How many frames lie inside the exported function through which a stripped library was entered; 0 if there is none. */
static uint32_t count_nameless(const struct stack *stack) {
    const struct stack *outer = stack;
    while (outer && outer->location->module == stack->location->module && outer->location->flags & LOCATION_UNNAMED)
        outer = outer->caller;
    bool is_found = outer && outer->location->module == stack->location->module && is_in_library(stack);
    return is_found ? stack->depth - outer->depth : 0;
}

/* Marks the innermost frame, and then those that on-time frames do not have; failing that, the next ones out. Of the
 * C library's frames, only the one that the program called says anything to its author. */
static size_t choose_frames(const struct stack *stack, uint64_t unusual, const struct stack **chosen) {
    for (; stack->caller && location_is_system(stack->location) &&
           (location_is_system(stack->caller->location) || !strcmp(stack->location->module, KERNEL_MODULE));
         unusual >>= 1)
        stack = stack->caller;
    for (uint32_t nameless = count_nameless(stack); nameless-- && stack->caller; unusual >>= 1)
        stack = stack->caller;
    size_t count = 0;
    chosen[count++] = stack;
    uint64_t outer_unusual = unusual & 1 ? 0 : unusual >> 1;
    for (stack = stack->caller; stack && count < BRIEF_FRAMES; stack = stack->caller, outer_unusual >>= 1)
        if ((!outer_unusual || outer_unusual & 1) && !location_is_system(stack->location) &&
            stack->location->function != chosen[count - 1]->location->function)
            chosen[count++] = stack;
    /* A third frame inside one library, such as a driver, says less than the call that led into it. */
    const struct location *last = chosen[count - 1]->location;
    if (count == BRIEF_FRAMES && is_in_library(chosen[count - 1]) &&
        (last->module == chosen[0]->location->module || last->flags & LOCATION_UNNAMED)) {
        for (stack = chosen[count - 1]; stack && is_in_library(stack);)
            stack = stack->caller;
        chosen[count - 1] = stack ? stack : chosen[count - 1];
    }
    return count;
}

/* A built-in function has no line. */
static const struct stack *innermost_of_script(const struct stack *stack) {
    while (stack && !(stack->location->flags & LOCATION_SCRIPT && stack->location->line))
        stack = stack->caller;
    return stack;
}

/* What a script's author can change comes first, and then the native code that it had called. */
static void print_script_stack(const struct printer *printer, const struct stack *stack, const struct stack *script) {
    print(printer, CODE, "%s", script->location->function);
    print_place(printer, script->location);
    const struct stack *last = script;
    size_t count = 1;
    for (const struct stack *next = script; count < BRIEF_FRAMES && (next = innermost_of_script(next->caller));) {
        if (function_key(next->location) == function_key(last->location))
            continue;
        print(printer, FAINT, next == last->caller ? " < " : " < ... < ");
        print(printer, CODE, "%s", next->location->function);
        last = next;
        count++;
    }
    while (stack != script && stack->caller != script &&
           (stack->location->flags & LOCATION_UNNAMED || location_is_system(stack->location)))
        stack = stack->caller;
    if (stack == script)
        return;
    print(printer, PLAIN, ", inside ");
    print(printer, CODE, "%s", stack->location->function);
    if (!location_is_system(stack->location))
        print_place(printer, stack->location);
}

void print_brief_stack(const struct printer *printer, const struct stack *stack, uint64_t unusual) {
    const struct stack *script = innermost_of_script(stack);
    if (script) {
        print_script_stack(printer, stack, script);
        return;
    }
    const struct stack *chosen[BRIEF_FRAMES];
    size_t count = choose_frames(stack, unusual, chosen);
    /* The line that is given is the innermost of the program's own that a late frame alone has reached. */
    size_t placed = count;
    for (size_t index = count; index--;) {
        uint32_t inner = stack->depth - chosen[index]->depth;
        bool is_unusual = !unusual || (inner < 64 && unusual >> inner & 1);
        if (chosen[index]->location->line && !location_is_system(chosen[index]->location) &&
            (is_unusual || placed == count))
            placed = index;
    }
    for (size_t index = 0; index < count; index++) {
        if (index)
            print(printer, FAINT, chosen[index] == chosen[index - 1]->caller ? " < " : " < ... < ");
        print(printer, CODE, "%s", chosen[index]->location->function);
        if (index == placed)
            print_place(printer, chosen[index]->location);
    }
}

/* Whether two frames would be printed as the same line. */
static bool look_alike(const struct location *one, const struct location *other) {
    return one->function == other->function && one->module == other->module && one->file == other->file &&
           one->line == other->line && one->flags == other->flags;
}

void print_whole_stack(const struct printer *printer, const struct stack *stack, int indent) {
    for (; stack; stack = stack->caller) {
        const struct location *location = stack->location;
        print(printer, location_is_system(location) ? PLAIN : CODE, "%*s%s", indent, "", location->function);
        print_place(printer, location);
        if (!location->line && !(location->flags & (LOCATION_UNNAMED | LOCATION_SCRIPT)))
            print(printer, FAINT, " (%s)", base_name(location->module));
        if (location->flags & LOCATION_INLINED)
            print(printer, FAINT, " inlined");
        size_t calls = 1;
        for (; stack->caller && look_alike(stack->caller->location, location); stack = stack->caller)
            calls++;
        if (calls > 1)
            print(printer, FAINT, ", %zu calls deep", calls);
        end_line(printer);
        if (!stack->caller && stack->incomplete) {
            print(printer, FAINT, "%*s(its callers could not be unwound)", indent, "");
            end_line(printer);
        }
    }
}

static void print_via(const struct printer *printer, const struct via_step *step, const struct thread_group *next) {
    if (step->state)
        print(printer, PLAIN, " waited on %s for ", without_wait_prefix(step->state));
    else if (step->wait == JD_WAIT_JOIN)
        print(printer, PLAIN, " waited to join ");
    else if (step->wait == JD_WAIT_START)
        print(printer, PLAIN, " waited to be started by ");
    else
        print(printer, PLAIN, " waited %s %s for ", wait_is_on_thread(step->wait) ? "on" : "in", wait_noun(step->wait));
    print_thread_group(printer, next);
    print(printer, PLAIN, "%s, which", step->inferred ? " (inferred)" : "");
}

static void print_io(const struct printer *printer, const struct cause *cause) {
    const char *verb = wait_words(cause->wait)->io_verb;
    if (cause->text) {
        print(printer, PLAIN, " %s ", verb);
        print(printer, STRONG, "%s", cause->text);
    } else {
        print(printer, PLAIN, " waited in %s", wait_noun(cause->wait));
    }
}

static const char *unknown_words(const struct cause *cause) {
    switch (cause->missing) {
    case MISSING_CALL:
        return "was blocked on something that judder did not see";
    case MISSING_EXCESS:
        return "did nothing that took longer than usual";
    default:
        return "left no record of what it did";
    }
}

static const char *print_declared(const struct printer *printer, const struct cause *cause) {
    bool was_woken = cause->kind == KIND_WAKE_LATENCY;
    print(printer, PLAIN, was_woken ? " had been woken, but was still in state " : " was in state ");
    print(printer, STRONG, "%s", cause->state);
    if (cause->kind == KIND_TIMEOUT)
        print(printer, PLAIN, ", which no thread ended");
    return " in ";
}

/* Returns the word that leads on to the stack, or null if the stack would say nothing. */
static const char *print_action(const struct printer *printer, const struct cause *cause) {
    switch (cause->kind) {
    case KIND_CPU:
        print(printer, PLAIN, cause->stack ? " ran" : " ran longer than usual");
        return " ";
    case KIND_FAULTS:
        print(printer, PLAIN, " took page faults");
        return " in ";
    case KIND_PREEMPTED:
        print(printer, PLAIN, " had no CPU%s", cause->text ? ", having lost it to " : "");
        print(printer, STRONG, "%s", cause->text ? cause->text : "");
        return !cause->extra_work_ns ? NULL : cause->text ? ", during extra work in " : " during extra work in ";
    case KIND_IO:
        print_io(printer, cause);
        return " in ";
    case KIND_SLEEP:
        print(printer, PLAIN, " slept");
        return " in ";
    case KIND_OVERSLEEP:
        print(printer, PLAIN, " slept longer than it asked to");
        return " in ";
    case KIND_TIMEOUT:
        print(printer, PLAIN, " timed out on %s", wait_noun(cause->wait));
        return " in ";
    case KIND_CHILD:
        print(printer, PLAIN, cause->text ? " waited for the command " : " waited for another process to end");
        print(printer, STRONG, "%.80s", cause->text ? cause->text : "");
        return " in ";
    case KIND_PRESENT:
        print(printer, PLAIN, " waited for the GPU or the display");
        if (jd_wait_is_in_driver(cause->wait))
            print(printer, PLAIN, " (%s)", wait_noun(cause->wait));
        return " in ";
    case KIND_PAUSE:
        print(printer, PLAIN, " was paused by ");
        print(printer, STRONG, "%s", cause->text ? cause->text : "its runtime");
        return " in ";
    case KIND_STOPPED:
        print(printer, PLAIN, " was stopped with its whole process, by a signal or a debugger");
        return NULL;
    case KIND_WAKE_LATENCY:
        print(printer, PLAIN, " had been woken from %s, but was not yet running", wait_noun(cause->wait));
        return NULL;
    default:
        if (cause->missing == MISSING_WAKER)
            print(printer, PLAIN, " waited on %s; the thread that woke it is unknown", wait_noun(cause->wait));
        else
            print(printer, PLAIN, " %s", unknown_words(cause));
        return cause->missing == MISSING_WAKER ? ". It waited in " : " in ";
    }
}

static void print_action_and_stack(const struct printer *printer, const struct cause *cause) {
    const char *link = cause->state ? print_declared(printer, cause) : print_action(printer, cause);
    if (link && cause->stack) {
        print(printer, PLAIN, "%s", link);
        print_brief_stack(printer, cause->stack, cause->unusual);
    }
}

/* "game waited on a mutex for loader, which". A long chain is told by its ends: judder report --frame has all of it. */
static void print_chain(const struct printer *printer, const struct via_step *via, size_t count,
                        const struct thread_group *last) {
    print_thread_group(printer, count ? &via[0].thread_group : last);
    size_t told = count > MOST_WAITS_TOLD ? 1 : count;
    for (size_t index = 0; index < told; index++)
        print_via(printer, &via[index], index + 1 < count ? &via[index + 1].thread_group : last);
    if (told < count) {
        print(printer, PLAIN, " waited in turn for ");
        print_thread_group(printer, last);
        print(printer, PLAIN, ", which");
    }
}

static void print_peer(const struct printer *printer, const struct cause *cause) {
    struct peer peer = cause->peer;
    if (!peer.process || (cause->kind == KIND_CHILD && peer.kind == KIND_UNKNOWN))
        return;
    if (peer.kind == KIND_UNKNOWN) {
        print(printer, PLAIN, "; the process ");
        print(printer, THREAD, "%s", peer.process);
        print(printer, PLAIN, " ended the wait");
        return;
    }
    /* The process is named once, and any further process beside its threads. */
    for (size_t index = 0; index <= peer.via_count; index++) {
        struct thread_group *group = index < peer.via_count ? &peer.via[index].thread_group : &peer.thread_group;
        group->other_process = group->other_process == peer.process ? NULL : group->other_process;
    }
    const struct thread_group *first = peer.via_count ? &peer.via[0].thread_group : &peer.thread_group;
    if (first->name == peer.process && !first->name_is_inherited) {
        print(printer, PLAIN, "; meanwhile the process ");
    } else {
        print(printer, PLAIN, "; meanwhile in the process ");
        print(printer, THREAD, "%s", peer.process);
        print(printer, PLAIN, ", ");
    }
    print_chain(printer, peer.via, peer.via_count, &peer.thread_group);
    print_action_and_stack(printer,
                           &(struct cause){peer.kind, .stack = peer.stack, .wait = peer.wait, .text = peer.text});
}

void print_cause(const struct printer *printer, const struct cause *cause) {
    if (cause->kind == KIND_UNKNOWN)
        print(printer, WARNING, "unknown: ");
    if (cause->missing == MISSING_DETAIL) {
        print(printer, PLAIN, "the recording holds no detail of this time");
        return;
    }
    print_chain(printer, cause->via, cause->via_count, &cause->thread_group);
    print_action_and_stack(printer, cause);
    if (cause->op)
        print(printer, PLAIN, ", in a frame that built a %s", cause->op);
    for (size_t index = 0; index < cause->zone_count; index++)
        print(printer, PLAIN, "%s%s", index ? " > " : ", in zone ", cause->zones[index]);
    print_peer(printer, cause);
}

const char *missing_advice(enum missing missing) {
    static const char *const ADVICE[] = {
        [MISSING_DETAIL] = "Detail is kept only around frames that were late when they were recorded, and is shed in a "
                           "flood of events: give --refresh or --keep all to judder run.",
        [MISSING_RECORDS] =
            "A thread left no record because its records were lost, or because it had not yet come back from a call.",
        [MISSING_CALL] = "judder sees a call that it does not wrap only while the frame is already overdue. judder "
                         "doctor says how to allow more.",
        [MISSING_WAKER] = "A wait is followed only if a recorded thread ends it, through the C library or "
                          "in a way that can be inferred.",
        [MISSING_EXCESS] = "Where nothing took longer than usual, the frame's own pacing wait made it late.",
    };
    return ADVICE[missing];
}

char *cause_sentence(const struct cause *cause) {
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), NULL};
    if (!printer.out)
        out_of_memory();
    print_cause(&printer, cause);
    if (fclose(printer.out))
        out_of_memory();
    return text;
}

struct loss_words loss_words(enum loss loss, uint64_t count) {
    const struct loss_description *description = &LOSS_DESCRIPTIONS[loss];
    struct loss_words words;
    snprintf(words.text, sizeof words.text, "%s %s %s", count_words(count).text,
             count == 1 ? description->one : description->many, description->rest);
    return words;
}

void print_losses(const struct printer *printer, const uint64_t losses[LOSSES]) {
    for (enum loss loss = 0; loss < LOSSES; loss++) {
        if (losses[loss]) {
            print(printer, WARNING, "%s.", loss_words(loss, losses[loss]).text);
            end_line(printer);
        }
    }
}
