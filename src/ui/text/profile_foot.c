#include "ui/text/profile.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "ui/text/missing_names.h"
#include "ui/text/sentence.h"

/* A share of the profile below one in this many gets no caveat. */
enum { SMALLEST_SHARE_ONE_IN = 100 };

static void print_span(const struct printer *printer, const struct report *report) {
    const struct profile *profile = &report->profile;
    print(printer, PLAIN, ", over %s%s", duration_words(profile->wall_ns).text,
          profile->in_regions ? " between jd_profile_start and jd_profile_stop" : "");
    if (report->from_ns || report->to_ns)
        print(printer, PLAIN, ", from %.2f s to %.2f s", to_seconds(profile->start_ns - report->start_ns),
              to_seconds(profile->end_ns - report->start_ns));
    print(printer, PLAIN, ".");
    end_line(printer);
}

static void print_rate(const struct printer *printer, const struct report *report, uint64_t samples) {
    double hz = profile_sample_hz(&report->profile);
    uint32_t asked_hz = report->run.sample_hz;
    if (!asked_hz && !samples) {
        print(printer, WARNING, "No samples were taken: %s.",
              report->run.evidence & EVIDENCE_AGENT ? "the rate was 0, or this kernel does not allow it"
                                                    : "only judder run or jd_profile_start can start them");
    } else if (samples) {
        print(printer, PLAIN, "A second of CPU time gave %s", counted_words((uint64_t)llround(hz), "sample").text);
        /* A recording does not say whether the program called jd_profile_set_rate. */
        if (hz < 0.9 * asked_hz && report->profile.in_regions)
            print(printer, PLAIN, ", not the %s that the run began with; the times allow for that",
                  count_words(asked_hz).text);
        else if (hz < 0.9 * asked_hz)
            print(printer, PLAIN, ", not the %s asked for%s; the times allow for that", count_words(asked_hz).text,
                  report->run.evidence & EVIDENCE_PERF_SAMPLES
                      ? ""
                      : ", since without perf they come only at the kernel's ticks");
        print(printer, PLAIN, ".");
    } else {
        print(printer, PLAIN, "Nothing ran for long enough to be sampled.");
    }
    end_line(printer);
}

struct kind_of_wait {
    const char *label;
    int64_t ns;
};

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct kind_of_wait *)b)->ns, ((const struct kind_of_wait *)a)->ns);
}

static void print_kinds_of_wait(const struct printer *printer, const struct profile *profile,
                                const struct profile_filter *filter) {
    struct kind_of_wait kinds[JD_WAITS + 1] = {0};
    ARRAY_EACH (stack, profile->stacks) {
        struct kind_of_wait *kind = &kinds[stack->activity == ACTIVITY_RUNNABLE ? JD_WAITS : stack->wait];
        if (profile_filter_holds(filter, stack))
            *kind = (struct kind_of_wait){profile_stack_label(stack), min_ns(kind->ns + stack->ns, TIME_MAX)};
    }
    qsort(kinds, COUNT_OF(kinds), sizeof *kinds, by_time);
    if (!kinds->ns)
        return;
    for (const struct kind_of_wait *kind = kinds; kind < kinds + COUNT_OF(kinds) && kind->ns; kind++)
        print(printer, PLAIN, "%s%.*s %s", kind == kinds ? "By kind: " : ", ", (int)strlen(kind->label) - 2,
              kind->label + 1, duration_words(kind->ns).text);
    print(printer, PLAIN, ".");
    end_line(printer);
}

static bool print_share_caveat(const struct printer *printer, int64_t ns, int64_t whole_ns, const char *words) {
    if (!ns || ns < whole_ns / SMALLEST_SHARE_ONE_IN)
        return false;
    print(printer, WARNING, "%s of the time %s", share_words((uint64_t)ns, (uint64_t)max_ns(whole_ns, ns)).text, words);
    end_line(printer);
    return true;
}

static int64_t unnamed_ns(const struct profile *profile, const struct profile_filter *filter) {
    int64_t ns = 0;
    ARRAY_EACH (stack, profile->stacks)
        if (stack->stack && stack->stack->location->flags & LOCATION_UNNAMED && profile_filter_holds(filter, stack))
            ns = min_ns(ns + stack->ns, TIME_MAX);
    return ns;
}

static void print_unread_lines(const struct printer *printer, const struct profile *profile,
                               const struct profile_filter *filter) {
    struct missing_names missing = {.printer = printer};
    ARRAY_EACH (stack, profile->stacks)
        if (stack->stack && !(stack->stack->location->flags & LOCATION_UNNAMED) && profile_filter_holds(filter, stack))
            note_missing_name(&missing, stack->stack->location);
    print_names_advice(&missing);
}

static void print_note(const struct printer *printer, const struct report *report, enum note_kind kind) {
    if (!report_has_note(report, kind))
        return;
    print(printer, WARNING, "%s", NOTE_DESCRIPTIONS[kind].text);
    end_line(printer);
}

static void print_caveats(const struct printer *printer, const struct report *report,
                          const struct profile_filter *filter, const struct profile_sum *sum) {
    uint32_t evidence = report->run.evidence;
    print_share_caveat(printer, sum->incomplete.ns, sum->all.ns,
                       "is in stacks that could not be unwound to their root, so their callers' totals lack it.");
    if (!filter->off_cpu && sum->all.samples)
        print_share_caveat(
            printer, sum->stackless.ns, sum->all.ns,
            evidence & EVIDENCE_PERF_SAMPLES && !(evidence & EVIDENCE_KERNEL)
                ? "has no stack: it was in the kernel, which perf may not see here, or came after a thread's "
                  "last sample. --no-perf gives the kernel's time to its callers."
                : "has no stack: it came after a thread's last sample, or the sample was lost.");
    print_share_caveat(printer, unnamed_ns(&report->profile, filter), sum->all.ns,
                       "is in code with no symbols; --symbols DIR names it from debug files or perf maps, and "
                       "--debuginfod from your distribution's server.");
    print_unread_lines(printer, &report->profile, filter);
    print_losses(printer, report->losses);
    print_note(printer, report, NOTE_CALLS_LOST);
    print_note(printer, report, NOTE_NO_CALLS);
    if (!report->whole) {
        print(printer, WARNING, "The recording has no end; the profile stops %s in.",
              duration_words(max_ns(report->profile.end_ns - report->start_ns, 0)).text);
        end_line(printer);
    }
}

void print_profile_foot(const struct printer *printer, const struct report *report, const struct profile_view *view) {
    const struct profile *profile = &report->profile;
    struct profile_filter filter = {view->off_cpu, .hitches_only = view->late};
    struct profile_sum sum = profile_sum(profile, &filter);
    if (view->late) {
        print(printer, PLAIN, "Means of %s %s and %s.", count_words(profile->frames.hitches).text,
              profile->frames.hitches == 1 ? "hitch" : "hitches",
              counted_words(profile->frames.on_time, "on-time frame").text);
        end_line(printer);
    }
    print(printer, STRONG, "%s %s%s", duration_words(sum.all.ns).text, view->off_cpu ? "off a CPU" : "of CPU time",
          view->late ? " in hitches" : "");
    print(printer, PLAIN, ", in %s", counted_words(sum.all.samples, "sample").text);
    print_span(printer, report);
    if (view->off_cpu)
        print_kinds_of_wait(printer, profile, &filter);
    else
        print_rate(printer, report, profile_sum(profile, &(struct profile_filter){0}).all.samples);
    print_caveats(printer, report, &filter, &sum);
}
