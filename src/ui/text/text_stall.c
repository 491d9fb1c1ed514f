/* A stall dump. */
#include <inttypes.h>

#include "analysis/cause/activities.h"
#include "base/units.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

/* A recorder that waited longer than this for a CPU was starved too. */
static const int64_t STARVED_NS = 20 * MILLISECOND;

enum { MOST_IN_CHAIN = 16, MOST_IN_BRIEF = 24, MOST_IN_ALARM = 8 };

static const struct stall_thread *thread_numbered(const struct stall *stall, uint32_t serial) {
    ARRAY_EACH (thread, stall->threads)
        if (thread->serial == serial)
            return thread;
    return NULL;
}

static void print_state(const struct printer *printer, const struct stall *stall, const struct stall_thread *thread) {
    const struct stall_thread *holder = thread->holder ? thread_numbered(stall, thread->holder) : NULL;
    print_thread_group(printer, &thread->thread_group);
    if (thread->running) {
        print(printer, PLAIN, " is at work");
    } else if (thread->wait == JD_WAIT_SLEEP) {
        print(printer, PLAIN, " sleeps");
    } else if (thread->wait == JD_WAIT_JOIN && holder) {
        print(printer, PLAIN, " waits to join ");
        print_thread_group(printer, &holder->thread_group);
    } else if (wait_is_on_thread(thread->wait)) {
        print(printer, PLAIN, " waits on %s (%#" PRIx64 ")%s", wait_noun(thread->wait), thread->object,
              holder ? " held by " : "");
        if (holder)
            print_thread_group(printer, &holder->thread_group);
    } else {
        print(printer, PLAIN, " waits for %s%s%s", wait_noun(thread->wait), thread->text ? ": " : "",
              thread->text ? thread->text : "");
    }
}

static size_t place_in(const struct stall_thread *const *chain, size_t count, const struct stall_thread *thread) {
    size_t place = 0;
    while (place < count && chain[place] != thread)
        place++;
    return place;
}

/* Follows the holders of locks from `thread`. `*cycle` is where the chain comes round to, or its length. */
static size_t follow(const struct stall *stall, const struct stall_thread *thread, const struct stall_thread **chain,
                     size_t *cycle) {
    size_t count = 0;
    for (; thread && count < MOST_IN_CHAIN && place_in(chain, count, thread) == count;
         thread = thread_numbered(stall, thread->holder))
        chain[count++] = thread;
    *cycle = place_in(chain, count, thread);
    return count;
}

/* Each cycle once, from its member with the lowest number. It need not hold the presenter. */
static void print_deadlocks(const struct printer *printer, const struct stall *stall) {
    ARRAY_EACH (thread, stall->threads) {
        const struct stall_thread *chain[MOST_IN_CHAIN];
        size_t cycle;
        size_t count = follow(stall, thread, chain, &cycle);
        bool leads = !cycle;
        for (size_t index = 0; index < count; index++)
            leads &= chain[index]->serial >= thread->serial;
        if (!leads)
            continue;
        print(printer, BAD, "  Deadlock: ");
        for (size_t index = 0; index < count; index++) {
            print(printer, PLAIN, "%s", index ? "; " : "");
            print_state(printer, stall, chain[index]);
        }
        end_line(printer);
    }
}

/* The workers of a pool wait in one place. */
static bool has_idle_twin_before(const struct stall *stall, const struct stall_thread *thread,
                                 const struct stall_thread *const *chain, size_t count) {
    for (const struct stall_thread *other = stall->threads.items; other < thread && !thread->running && !thread->holder;
         other++)
        if (other->stack && other->stack == thread->stack && place_in(chain, count, other) == count)
            return true;
    return false;
}

/* A driver's or a runtime's thread that waits for work has none of the program's code on its stack. */
static bool idles_in_library(const struct stall_thread *thread) {
    const struct stack *frame = thread->stack;
    while (frame && location_is_third_party(frame->location) && !frame->incomplete)
        frame = frame->caller;
    return thread->stack && !frame && !thread->running && !thread->holder;
}

/* The threads that are not in the presenter's chain, one a line. */
static void print_others(const struct printer *printer, const struct stall *stall,
                         const struct stall_thread *const *chain, size_t count, bool is_alarm) {
    size_t listed = 0, twins = 0, left_out = 0;
    ARRAY_EACH (thread, stall->threads) {
        if (place_in(chain, count, thread) < count)
            continue;
        bool is_minor = is_alarm && idles_in_library(thread);
        if (!is_minor && has_idle_twin_before(stall, thread, chain, count)) {
            twins++;
            continue;
        }
        if (is_minor || (++listed > (is_alarm ? MOST_IN_ALARM : MOST_IN_BRIEF) && !thread->running)) {
            left_out++;
            continue;
        }
        print(printer, PLAIN, "  ");
        print_state(printer, stall, thread);
        if (thread->stack) {
            print(printer, PLAIN, ", in ");
            print_brief_stack(printer, thread->stack, 0);
        }
        end_line(printer);
    }
    if (twins) {
        print(printer, FAINT, "  and %s waiting just as one of those", counted_words(twins, "more thread").text);
        end_line(printer);
    }
    if (!left_out)
        return;
    if (is_alarm)
        print(printer, FAINT, "  judder report --stalls shows %s", counted_words(left_out, "more waiting thread").text);
    else
        print(printer, FAINT, "  judder report --json has all %zu threads", stall->threads.count);
    end_line(printer);
}

static void print_dump(const struct printer *printer, const struct stream_report *stream, const struct stall *stall,
                       bool is_alarm) {
    print(printer, BAD,
          stream_has_cycles(stream) ? "%s has been in one cycle for %s." : "%s has presented nothing for %s.",
          stream->name, duration_words(stall->dump_ns - stall->start_ns).text);
    if (stall->may_be_rest)
        print(printer, PLAIN, " Its thread may just have left the loop.");
    print(printer, PLAIN, " The recorder woke %s late%s", duration_words(stall->recorder_late_ns).text,
          stall->recorder_starved_ns > max_ns(STARVED_NS, stall->recorder_late_ns / 2)
              ? " for want of a CPU, so the whole machine may be starved."
              : ".");
    if (stall->stopped)
        print(printer, PLAIN, " The process is stopped.");
    if (stall->pause)
        print(printer, PLAIN, " A pause (%s) ran in that time.", stall->pause);
    if (stall->handover)
        print(printer, PLAIN, " A handover is pending.");
    end_line(printer);
    print_deadlocks(printer, stall);

    const struct stall_thread *chain[MOST_IN_CHAIN];
    size_t cycle;
    size_t count = follow(stall, thread_numbered(stall, stall->presenter), chain, &cycle);
    for (size_t index = 0; index < count; index++) {
        print(printer, PLAIN, "  ");
        print_state(printer, stall, chain[index]);
        end_line(printer);
        (is_alarm ? print_folded_stack : print_whole_stack)(printer, chain[index]->stack, 6);
    }
    print_others(printer, stall, chain, count, is_alarm);
}

void print_stall(const struct printer *printer, const struct stream_report *stream, const struct stall *stall) {
    print_dump(printer, stream, stall, false);
}

void print_stall_alarm(const struct printer *printer, const struct stream_report *stream, const struct stall *stall) {
    print_dump(printer, stream, stall, true);
}
