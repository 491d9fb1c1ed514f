/* One frame, step by step. */
#include <inttypes.h>

#include "base/units.h"
#include "model/declared.h"
#include "ui/text/outsider_text.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"
#include "ui/text/trace_text.h"

/* Steps shorter than this share of the frame are summed up in one line. */
enum { SMALL_STEP_DIVISOR = 200, MOST_LINES = 60 };

static const struct stack *in_program(const struct stack *stack) {
    while (stack && stack->caller && location_is_system(stack->location))
        stack = stack->caller;
    return stack;
}

static bool same_functions(const struct stack *a, const struct stack *b) {
    for (a = in_program(a), b = in_program(b); a && b; a = a->caller, b = b->caller)
        if (function_key(a->location) != function_key(b->location))
            return false;
    return a == b;
}

static bool is_alike(const struct frame_step *a, const struct frame_step *b) {
    return thread_group_key(&a->thread_group) == thread_group_key(&b->thread_group) && a->kind == b->kind &&
           a->state == b->state && a->lacks_guest_waker == b->lacks_guest_waker && a->has_waiter == b->has_waiter &&
           (a->kind == KIND_PREEMPTED || same_functions(a->stack, b->stack));
}

/* A run of like steps, which small steps in between do not break. */
struct line {
    const struct frame_step *step;
    int64_t ns;
    size_t count; /* of separate times */
    const char *text;
    const struct outsider *peer;
};

typedef ARRAY(struct line) line_array;

static int64_t collect_lines(line_array *lines, const struct frame_report *frame, int64_t small_ns) {
    int64_t rest_ns = 0;
    lines->count = 0;
    const struct frame_step *previous = NULL;
    ARRAY_EACH (step, frame->steps) {
        size_t index = lines->count;
        int64_t between_ns = 0;
        while (index && !is_alike(lines->items[index - 1].step, step) && between_ns < small_ns &&
               lines->count - index < 8)
            between_ns = max_ns(between_ns, lines->items[--index].ns);
        if (!index || between_ns >= small_ns || !is_alike(lines->items[index - 1].step, step)) {
            ARRAY_PUSH(*lines, (struct line){.step = step});
            index = lines->count;
        }
        struct line *line = &lines->items[index - 1];
        line->ns += step->end_ns - step->start_ns;
        line->count += !previous || !is_alike(previous, step);
        line->text = line->text ? line->text : step->text;
        line->peer = outsider_is_peer(&step->outsider) ? &step->outsider : line->peer;
        previous = step;
    }
    size_t kept = 0;
    ARRAY_EACH (line, *lines) {
        if (line->ns >= small_ns)
            lines->items[kept++] = *line;
        else
            rest_ns += line->ns;
    }
    lines->count = kept;
    return rest_ns;
}

static void print_line(const struct printer *printer, const struct line *line, int64_t start_ns, int width) {
    const struct frame_step *step = line->step;
    print(printer, FAINT, "%9.2f", to_ms(step->start_ns - start_ns));
    print(printer, STRONG, "%9.2f  ", to_ms(line->ns));
    print_thread_group(printer, &step->thread_group);
    print(printer, PLAIN, "%*s  %-12s", width - thread_group_width(&step->thread_group), "",
          kind_label(step->kind, step->state));
    if (line->text && step->kind == KIND_PREEMPTED)
        print(printer, PLAIN, "  by %s%s", line->text, step->stack ? ", in" : "");
    else if (line->text && !kind_is_active(step->kind))
        print(printer, PLAIN, "  %s%s", line->text, step->stack ? ", in" : "");
    if (step->stack) {
        print(printer, PLAIN, line->text ? " " : "  ");
        print_brief_stack(printer, step->stack, 0);
    }
    if (line->count > 1 && !kind_is_active(step->kind))
        print(printer, FAINT, "  [%s times]", count_words(line->count).text);
    if (step->lacks_guest_waker)
        print(printer, FAINT, "  [no guest waker]");
    if (line->peer) {
        const char *state = peer_state_words(line->peer);
        print(printer, FAINT, "  [for %s%s%s]", outsider_label(line->peer), state ? ", which was " : "",
              state ? state : "");
    }
    if (step->is_pacing)
        print(printer, FAINT, "  [pacing]");
    if (step->has_waiter)
        print(printer, FAINT, "  [%s waits on %s%s]", step->waiter.thread_group.name,
              step->waiter.state ? without_wait_prefix(step->waiter.state) : wait_noun(step->waiter.wait),
              step->waiter.inferred ? ", inferred" : "");
    end_line(printer);
}

static void print_steps(const struct printer *printer, const struct frame_report *frame) {
    line_array lines = {0};
    int64_t small_ns = (frame->frame.end_ns - frame->frame.start_ns) / SMALL_STEP_DIVISOR + 10 * MICROSECOND;
    int64_t rest_ns;
    while (rest_ns = collect_lines(&lines, frame, small_ns), lines.count > MOST_LINES)
        small_ns *= 2;
    int width = (int)strlen("thread");
    ARRAY_EACH (line, lines)
        width = thread_group_width(&line->step->thread_group) > width ? thread_group_width(&line->step->thread_group)
                                                                      : width;
    print(printer, FAINT, "%9s%9s  %-*s  %-12s  %s", "at ms", "for ms", width, "thread", "kind", "where");
    end_line(printer);
    ARRAY_EACH (line, lines)
        print_line(printer, line, frame->frame.start_ns, width);
    if (rest_ns >= 5 * MICROSECOND) {
        print(printer, FAINT, "%9s%9.2f  in steps of under %s each", "", to_ms(rest_ns), duration_words(small_ns).text);
        end_line(printer);
    }
    ARRAY_FREE(lines);
}

static void print_heading(const struct printer *printer, const struct report *report,
                          const struct frame_report *frame) {
    static const char *const CLASSES[] = {[FRAME_STATIC] = "static",      [FRAME_LOST] = "with lost presents in it",
                                          [FRAME_UNTIMED] = "not judged", [FRAME_ON_TIME] = "on time",
                                          [FRAME_EARLY] = "early",        [FRAME_LATE] = "late",
                                          [FRAME_FREEZE] = "a freeze",    [FRAME_HANDOVER] = "a handover",
                                          [FRAME_GAP] = "a gap"};
    const struct hitch *hitch = &frame->frame;
    print(printer, PLAIN, "Frame %" PRIu64 " of ", hitch->number);
    ARRAY_EACH (stream, report->streams)
        if ((*stream)->id == frame->stream)
            print_stream_name(printer, report, *stream);
    print(printer, PLAIN, ", %s in, took %.1f ms", duration_words(max_ns(hitch->start_ns - report->start_ns, 0)).text,
          to_ms(hitch->end_ns - hitch->start_ns));
    if (hitch->expected_ns)
        print(printer, PLAIN, " of the %.1f ms that it had", to_ms(hitch->expected_ns));
    print(printer, PLAIN, ": ");
    print(printer, hitch->class >= FRAME_LATE ? BAD : PLAIN, "%s", CLASSES[hitch->class]);
    end_line(printer);
    for (size_t index = 0; index < hitch->op_count; index++) {
        print(printer, PLAIN, "%s%s", index ? ", " : "Ops: ", hitch->ops[index].name);
        if (hitch->ops[index].bytes)
            print(printer, PLAIN, " (%s)", counted_words(hitch->ops[index].bytes, "byte").text);
    }
    if (hitch->op_count)
        end_line(printer);
}

void print_frame(const struct printer *printer, const struct report *report, const struct frame_report *frame) {
    print_heading(printer, report, frame);
    if (report->is_log)
        return;
    end_line(printer);
    if (!frame->has_detail) {
        print(printer, PLAIN,
              "The recording holds no detail of this frame. judder run --keep all keeps every frame's.");
        end_line(printer);
        print_frame_traces(printer, report, &frame->frame);
        return;
    }
    print_steps(printer, frame);
    print_frame_traces(printer, report, &frame->frame);
    const struct cause *cause = frame->frame.cause;
    if (!cause)
        return;
    end_line(printer);
    print(printer, STRONG, "Cause, %s more than usual: ", duration_words(cause->excess_ns).text);
    print_cause(printer, cause);
    end_line(printer);
    print_whole_stack(printer, cause->kernel_stack, 4);
    print_whole_stack(printer, cause->stack, 4);
    if (cause->peer.process && cause->peer.stack) {
        const char *last_process = cause->peer.thread_group.other_process;
        print(printer, THREAD, "%s", last_process ? last_process : cause->peer.process);
        print(printer, PLAIN, " was in");
        end_line(printer);
        print_whole_stack(printer, cause->peer.stack, 4);
    }
    for (size_t index = cause->via_count; index--;) {
        if (!cause->via[index].stack)
            continue;
        print_thread_group(printer, &cause->via[index].thread_group);
        print(printer, PLAIN, " waited in");
        end_line(printer);
        print_whole_stack(printer, cause->via[index].stack, 4);
    }
}
