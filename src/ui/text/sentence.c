#include "ui/text/sentence.h"

#include "base/memory.h"
#include "model/declared.h"
#include "ui/text/gpu_text.h"
#include "ui/text/missing_names.h"
#include "ui/text/outsider_text.h"

enum { MOST_WAITS_TOLD = 2 };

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

/* The words between a waiting thread and the thread that it waited for. */
static void print_wait(const struct printer *printer, const struct via_step *step) {
    if (step->state)
        print(printer, PLAIN, " waited on %s for ", without_wait_prefix(step->state));
    else if (step->wait == JD_WAIT_JOIN)
        print(printer, PLAIN, " waited to join ");
    else if (step->wait == JD_WAIT_CHILD)
        print(printer, PLAIN, " waited for its child ");
    else if (step->wait == JD_WAIT_START)
        print(printer, PLAIN, " waited to be started by ");
    else if (step->wait == JD_WAIT_SPIN || step->wait == JD_WAIT_YIELD || step->wait == JD_WAIT_POLLING)
        print(printer, PLAIN, " waited in %s for ", wait_noun(step->wait));
    else
        print(printer, PLAIN, " waited %s %s for ", wait_is_on_thread(step->wait) ? "on" : "in", wait_noun(step->wait));
}

/* The words after the name of the thread that ended a wait. */
static void print_link(const struct printer *printer, const struct via_step *step) {
    if (step->or_thread.name) {
        print(printer, PLAIN, " or ");
        print_thread_group(printer, &step->or_thread);
    }
    print(printer, PLAIN, "%s, %s", step->inferred ? " (inferred)" : "",
          step->or_thread.name ? "of which the first" : "which");
}

/* Replies that came within microseconds leave no record, so the count is a lower bound. */
static void print_round_trips(const struct printer *printer, const struct cause *cause) {
    print(printer, PLAIN, " made %s or more round trips in %s to ", count_words(cause->round_trips).text,
          cause->some_lack_trips ? "some frames" : "a frame");
    print_outsider(printer, cause->outsider.kind ? &cause->outsider
                                                 : &(struct outsider){OUTSIDER_PEER, .name = cause->peer.process});
}

static void print_present(const struct printer *printer, const struct cause *cause) {
    bool is_display = cause->outsider.flags & OUTSIDER_IS_DISPLAY;
    print(printer, PLAIN, " waited for %s", cause->on_gpu ? "the GPU" : is_display ? "" : "the GPU or the display");
    if (is_display)
        print_outsider(printer, &cause->outsider);
    else if (jd_wait_is_in_driver(cause->wait))
        print(printer, PLAIN, " (%s)", wait_noun(cause->wait));
}

static void print_preempted(const struct printer *printer, const struct cause *cause) {
    print(printer, PLAIN, " had no CPU");
    if (cause->outsider.kind) {
        print_contender(printer, &cause->outsider);
    } else if (cause->text) {
        print(printer, PLAIN, ": ");
        print(printer, STRONG, "%s", cause->text);
        print(printer, PLAIN, " used it");
    }
}

static void print_io(const struct printer *printer, const struct cause *cause) {
    const char *verb = wait_words(cause->wait)->io_verb;
    const char *subject = cause->outsider.flags & OUTSIDER_READS_OUTPUT ? "standard output" : cause->text;
    if (cause->round_trips) {
        print_round_trips(printer, cause);
    } else if (subject) {
        print(printer, PLAIN, " %s ", cause->outsider.flags & OUTSIDER_HOLDS_LOCK ? "waited to lock" : verb);
        print(printer, STRONG, "%s", subject);
    } else {
        print(printer, PLAIN, " waited %s %s", wait_is_on_thread(cause->wait) ? "on" : "in", wait_noun(cause->wait));
    }
}

static const char *unknown_words(const struct cause *cause) {
    switch (cause->missing) {
    case MISSING_CALL:
        return "was blocked on something that judder did not see";
    case MISSING_DROP:
        return "dropped video frames, and no thread did enough extra work to explain that";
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
        print(printer, PLAIN, ", with no guest waker");
    return " in ";
}

/* Returns the word that leads on to the stack, or null if the stack would say nothing. */
static const char *print_action(const struct printer *printer, const struct cause *cause) {
    switch (cause->kind) {
    case KIND_CPU:
        if (cause->slowdown > 0) {
            print(printer, PLAIN, " ran every function %.1f times slower than usual, which points to the CPU's speed",
                  cause->slowdown);
            return NULL;
        }
        if (cause->several_count) {
            print(printer, PLAIN, " had many small costs");
            return " in ";
        }
        print(printer, PLAIN, cause->stack && !cause->vague ? " ran" : " ran longer than usual");
        return cause->vague ? ", somewhere in " : " ";
    case KIND_FAULTS:
        print(printer, PLAIN, " took page faults%s", cause->text ? " on " : "");
        print(printer, STRONG, "%s", cause->text ? cause->text : "");
        print(printer, PLAIN, "%s", cause->after_fork ? " after a fork" : "");
        return cause->vague ? ", somewhere in " : cause->after_fork ? ", in " : " in ";
    case KIND_PREEMPTED:
        print_preempted(printer, cause);
        if (!cause->extra_work_ns)
            return NULL;
        return cause->text || cause->outsider.kind ? ", during extra work in " : " during extra work in ";
    case KIND_IO:
        print_io(printer, cause);
        return " in ";
    case KIND_SLEEP:
        print(printer, PLAIN, " slept");
        return " in ";
    case KIND_OVERSLEEP:
        print(printer, PLAIN,
              cause->called_late ? " was called late by the sound server"
              : cause->woke_late ? " woke late for its cycle"
                                 : " slept longer than it asked to");
        return " in ";
    case KIND_TIMEOUT:
        print(printer, PLAIN, " timed out on %s", wait_noun(cause->wait));
        return " in ";
    case KIND_CHILD:
        print(printer, PLAIN, cause->text ? " waited for the command " : " waited for another process to end");
        print(printer, STRONG, "%.80s", cause->text ? cause->text : "");
        return " in ";
    case KIND_PRESENT:
        print_present(printer, cause);
        return " in ";
    case KIND_GPU:
        print(printer, PLAIN, " ran work");
        return " submitted in ";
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

/* "compiled a shader, for draw_monster (monster.c:88)" */
static void print_activity(const struct printer *printer, const struct cause *cause, const struct call_site *site) {
    const struct known_activity *activity = site->activity;
    bool is_awaited = site->via_count < cause->via_count;
    if (cause->round_trips && activity->traits & TRAIT_IS_WAIT)
        print_round_trips(printer, cause);
    else
        print(printer, PLAIN, " %s", is_awaited ? activity->awaited : activity->done);
    const struct stack *frames[1 + SITE_MAX_FRAMES] = {site->call};
    size_t first_own = site->call ? 1 : 0;
    memcpy(frames + first_own, site->frames, sizeof site->frames);
    if (first_own + site->frame_count)
        print(printer, PLAIN, "%s", activity->traits & TRAIT_WORKS_FOR_CALLER ? ", for " : " in ");
    print_frames(printer, frames, first_own + site->frame_count, first_own);
    if (cause->kind == KIND_CPU || (activity->traits & TRAIT_IS_WAIT && !cause_is_work(cause)))
        return;
    print(printer, PLAIN, is_awaited ? ", where " : ", and");
    if (is_awaited)
        print_thread_group(printer, &cause->thread_group);
    print_action(printer, cause);
}

static void print_action_and_place(const struct printer *printer, const struct cause *cause,
                                   const struct call_site *site) {
    if (site->activity) {
        print_activity(printer, cause, site);
        return;
    }
    const char *link = cause->state ? print_declared(printer, cause) : print_action(printer, cause);
    if (!link || !site->stack)
        return;
    print(printer, PLAIN, "%s", link);
    if (site->injected) {
        print(printer, PLAIN, "the %s ", injected_as(site->injected));
        print(printer, STRONG, "%s", base_name(site->injected->module));
        print(printer, PLAIN, ", inside ");
    }
    /* A pause's name has said what the frame of a runtime's collector would. */
    bool repeats = cause->kind == KIND_PAUSE && site->stack->caller &&
                   !strcmp(site->stack->location->function, "(garbage collector)");
    print_brief_stack(printer, repeats ? site->stack->caller : site->stack, site->unusual);
    /* The callees of a library's inner function would say as little as that function. */
    for (size_t index = 0; index < cause->several_count && site->stack == cause->stack; index++) {
        print(printer, PLAIN, index ? ", " : ", most of all ");
        print_function(printer, CODE, cause->several[index]->location);
    }
}

/* "game waited on a mutex for loader, which ran ...". A long chain is told by its ends, and waits within the last
 * thread's pool are left out: judder report --frame has all of them. */
static void print_chain_and_action(const struct printer *printer, const struct cause *cause,
                                   const struct call_site *site, bool is_pool) {
    const struct via_step *via = cause->via + site->via_first;
    const struct thread_group *last = &site->thread_group;
    size_t count = (size_t)(site->via_count - site->via_first);
    while (count > 1 && last->routine && same_role(&via[count - 1].thread_group, last, false))
        count--;
    size_t told = count > MOST_WAITS_TOLD ? 1 : count;
    for (size_t index = 0; index < told; index++) {
        print_thread_group(printer, &via[index].thread_group);
        if (index)
            print_link(printer, &via[index - 1]);
        print_wait(printer, &via[index]);
    }
    if (told < count) {
        print_thread_group(printer, &via[told].thread_group);
        print_link(printer, &via[told - 1]);
        print(printer, PLAIN, " waited in turn for ");
    }
    print_thread_group(printer, last);
    if (is_pool)
        print(printer, PLAIN, " (or another of its pool)");
    if (count)
        print_link(printer, &via[count - 1]);
    print_action_and_place(printer, cause, site);
}

static void print_peer(const struct printer *printer, const struct cause *cause) {
    struct peer peer = cause->peer;
    if (!peer.process ||
        ((cause->kind == KIND_CHILD || cause->outsider.kind || cause->round_trips) && peer.kind == KIND_UNKNOWN))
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
    struct cause own = {peer.kind,         .thread_group = peer.thread_group, .stack = peer.stack, .wait = peer.wait,
                        .text = peer.text, .via_count = peer.via_count};
    memcpy(own.via, peer.via, sizeof peer.via);
    struct call_site site = call_site_of(&own);
    print_chain_and_action(printer, &own, &site, false);
}

/* What the driver built in a frame explains only time that went, or may have gone, to the driver's own code. */
static bool may_be_drivers_work(const struct call_site *site) {
    if (site->activity)
        return site->activity->traits & TRAIT_IS_BROAD;
    return !site->stack || location_is_third_party(site->stack->location);
}

void print_group(const struct printer *printer, const struct group *group) {
    const struct cause *cause = &group->cause;
    if (cause->kind == KIND_UNKNOWN)
        print(printer, WARNING, "unknown: ");
    if (cause->missing == MISSING_DETAIL) {
        print(printer, PLAIN, "the recording holds no detail of this time");
        return;
    }
    if (cause->kind == KIND_GPU)
        print_gpu_cause(printer, cause);
    else
        print_chain_and_action(printer, cause, &group->site, group->is_pool);
    if (cause->kind == KIND_CPU && cause->text && !cause->state) {
        print(printer, PLAIN, ", on the file ");
        print(printer, STRONG, "%s", cause->text);
    }
    if (cause->frame_cap)
        print(printer, PLAIN, ", a frame cap that made the frame miss vsync");
    if (cause->made_drops)
        print(printer, PLAIN, ", and video frames were dropped meanwhile (inferred)");
    if (cause->earlier_ns)
        print(printer, PLAIN, ", %s before the frame began", duration_words(cause->earlier_ns).text);
    if (cause->op && may_be_drivers_work(&group->site))
        print(printer, PLAIN, ", in a frame that built a %s", cause->op);
    for (size_t index = 0; index < cause->zone_count; index++)
        print(printer, PLAIN, "%s%s", index ? " > " : ", in zone ", cause->zones[index]);
    print_peer(printer, cause);
    print_gpu_clause(printer, cause);
    print_outsider_clause(printer, cause);
    if (group->site.via_first && cause->via[group->site.via_first - 1].inferred)
        print(printer, FAINT, " (inferred from the render thread's spin)");
    if (cause->pooled_hitches && !cause->vague)
        print(printer, FAINT, " (from the samples of %s hitches)", count_words(cause->pooled_hitches).text);
}

void print_cause(const struct printer *printer, const struct cause *cause) {
    print_group(printer, &(struct group){.cause = *cause, .site = call_site_of(cause)});
}

char *group_sentence(const struct group *group) {
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), NULL};
    if (!printer.out)
        out_of_memory();
    print_group(&printer, group);
    if (fclose(printer.out))
        out_of_memory();
    return text;
}

char *cause_sentence(const struct cause *cause) {
    return group_sentence(&(struct group){.cause = *cause, .site = call_site_of(cause)});
}
