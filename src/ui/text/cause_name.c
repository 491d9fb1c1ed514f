#include "ui/text/cause_name.h"

#include "base/memory.h"
#include "ui/text/advice.h"
#include "ui/text/stack_text.h"

enum { MOST_FRAMES = 3 };

/* All that a thread does is inside its outermost function. */
static bool is_worth_naming(const struct stack *caller) {
    return !location_is_third_party(caller->location) && caller->caller &&
           !location_is_system(caller->caller->location);
}

static bool is_built_in(const struct location *location) {
    return location->flags & LOCATION_SCRIPT && !location_is_in_script(location);
}

/* A runtime's own function, such as Thread.sleep, does not say which of the program's waits is meant. Null if the stack
 * has nothing of the program's. */
static const struct stack *frame_to_name(const struct cause *cause, const struct call_site *site) {
    const struct stack *own = frame_to_fix(site->stack, site->unusual);
    while (own && !cause_is_work(cause) && (is_built_in(own->location) || location_is_third_party(own->location)))
        own = own->caller;
    return own;
}

/* The program's innermost function, and those of its callers that on-time frames lack too. */
static void print_place(const struct printer *printer, const struct stack *stack, uint64_t unusual,
                        const struct stack *own) {
    const struct stack *frames[MOST_FRAMES];
    for (const struct stack *inner = stack; inner != own; inner = inner->caller)
        unusual >>= 1;
    size_t count = 0;
    frames[count++] = own ? own : stack;
    for (; own && own->caller && unusual & 2 && count < MOST_FRAMES; own = own->caller, unusual >>= 1)
        if (is_worth_naming(own->caller) &&
            (!location_is_in_script(frames[0]->location) || location_is_in_script(own->caller->location)))
            frames[count++] = own->caller;
    print_frames(printer, frames, count, count);
}

/* Null for work that its function names. */
static const char *kind_noun(const struct cause *cause, bool has_place) {
    static const char *const NOUNS[KINDS] = {
        [KIND_UNKNOWN] = "an unknown cause",  [KIND_FAULTS] = "page faults",
        [KIND_PREEMPTED] = "a lack of CPU",   [KIND_SLEEP] = "a sleep",
        [KIND_OVERSLEEP] = "oversleeping",    [KIND_TIMEOUT] = "a timeout",
        [KIND_CHILD] = "a child process",     [KIND_PRESENT] = "a wait for the GPU or the display",
        [KIND_PAUSE] = "a runtime pause",     [KIND_STOPPED] = "a stop of the process",
        [KIND_WAKE_LATENCY] = "wake latency", [KIND_GPU] = "the GPU's work"};
    if (cause->woke_late || cause->called_late)
        return cause->woke_late ? "waking late" : "late calls by the sound server";
    if (cause->state || cause->frame_cap)
        return cause->state ? cause->state : "the frame cap";
    if (cause->kind == KIND_PAUSE && cause->text && !strcmp(cause->text, "gc"))
        return "garbage collection";
    if (waits_for_display_server(cause))
        return "a wait for the display server";
    if (cause->kind != KIND_CPU && !cause->extra_work_ns)
        return cause->kind == KIND_IO ? io_case_of(cause).noun
               : cause->on_gpu        ? "a wait for the GPU"
               : NOUNS[cause->kind]   ? NOUNS[cause->kind]
                                      : kind_name(cause->kind);
    if (cause->slowdown > 0 || cause->several_count)
        return cause->several_count ? "many small costs" : "a slower CPU";
    return cause->vague || !has_place ? "extra work" : NULL;
}

static void print_outsider_name(const struct printer *printer, const struct outsider *outsider) {
    if (outsider->kind)
        print(printer, PLAIN, " (%s%s)", outsider_label(outsider),
              outsider->flags & OUTSIDER_AMONG_OTHERS ? " and others" : "");
}

void print_group_name(const struct printer *printer, const struct group *group) {
    const struct cause *cause = &group->cause;
    const struct call_site *site = &group->site;
    if (site->injected) {
        print(printer, STRONG, "%s", base_name(site->injected->module));
        return;
    }
    if (site->activity) {
        print(printer, PLAIN, "%s%s", site->activity->key, site->frame_count ? " in " : "");
        print_frames(printer, site->frames, site->frame_count > 0, 1);
        /* An activity has a row for each contender that kept it from the CPU, and their names must differ. */
        if (cause->kind == KIND_PREEMPTED && !cause->extra_work_ns) {
            print(printer, PLAIN, ", short of CPU");
            print_outsider_name(printer, &cause->outsider);
        }
        return;
    }
    bool has_place = site->stack && (stack_matters(cause->kind) || cause->extra_work_ns) && cause->slowdown <= 0;
    const struct stack *own = frame_to_name(cause, site);
    /* A library's thread is known by its name, and not by the function in which it always waits. */
    if (cause->via_count && (cause->kind == KIND_TIMEOUT || cause->kind == KIND_SLEEP) && !own)
        has_place = false;
    const char *noun = kind_noun(cause, has_place);
    if (noun)
        print(printer, PLAIN, "%s%s", noun, has_place ? " in " : "");
    if (has_place)
        print_place(printer, site->stack, site->unusual, own);
    else if (cause->via_count && cause->kind != KIND_GPU)
        print(printer, PLAIN, " in the thread %s", site->thread_group.name);
    if (!has_place)
        print_outsider_name(printer, &cause->outsider);
}

char *group_name(const struct group *group) {
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), NULL};
    if (!printer.out)
        out_of_memory();
    print_group_name(&printer, group);
    if (fclose(printer.out))
        out_of_memory();
    return text;
}
