/* One frame, step by step. */
#include <inttypes.h>

#include "base/units.h"
#include "model/declared.h"
#include "ui/text/cycles_text.h"
#include "ui/text/log_text.h"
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

/* Equal for the samples of one piece of work, or the calls of one wait. */
static uint64_t step_key(const struct frame_step *step) {
    uint64_t key = hash_mix(hash_mix(thread_group_key(&step->thread_group), step->kind), (uintptr_t)step->state);
    key = hash_mix(hash_mix(key, step->lacks_guest_waker), step->is_pacing);
    key = hash_mix(key, step->has_waiter ? thread_group_key(&step->waiter.thread_group) : 0);
    for (const struct stack *stack = in_program(step->stack); stack && step->kind != KIND_PREEMPTED;
         stack = stack->caller)
        key = hash_mix(key, function_key(stack->location));
    return key;
}

/* The steps of a frame that say the same, wherever they are in it. */
struct line {
    const struct frame_step *step; /* the first */
    int64_t ns, end_ns;
    size_t count;     /* of separate times */
    const char *text; /* of the longest step that has one */
    int64_t text_ns;
    bool has_other_texts;
    const struct outsider *peer;
};

typedef ARRAY(struct line) line_array;

/* Joins `later` to the line that has its key, or else adds it. */
static void add_line(line_array *lines, struct map *places, uint64_t key, struct line later) {
    size_t place = (size_t)map_get(places, key);
    if (!place || !lines->items) {
        ARRAY_PUSH(*lines, later);
        map_put(places, key, lines->count);
        return;
    }
    struct line *line = &lines->items[place - 1];
    line->ns += later.ns;
    line->count += later.count - (later.step->start_ns == line->end_ns);
    line->end_ns = max_ns(line->end_ns, later.end_ns);
    line->has_other_texts |= later.has_other_texts || (line->text && later.text && strcmp(line->text, later.text) != 0);
    if (later.text && (!line->text || later.text_ns > line->text_ns)) {
        line->text = later.text;
        line->text_ns = later.text_ns;
    }
    line->peer = later.peer ? later.peer : line->peer;
}

static void print_where(const struct printer *printer, const struct line *line, int width) {
    const struct frame_step *step = line->step;
    print_thread_group(printer, &step->thread_group);
    print(printer, PLAIN, "%*s  %-12s", width - thread_group_width(&step->thread_group), "",
          kind_label(step->kind, step->state));
    bool has_text = line->text && (step->kind == KIND_PREEMPTED || !kind_is_active(step->kind));
    if (has_text)
        print(printer, PLAIN, "  %s%s%s%s", step->kind == KIND_PREEMPTED ? "by " : "", line->text,
              line->has_other_texts ? " and others" : "", step->stack ? ", in" : "");
    if (step->stack) {
        print(printer, PLAIN, has_text ? " " : "  ");
        print_brief_stack(printer, step->stack, 0);
    }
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
}

/* A row shows only the ends of a stack, so steps with different stacks may still read the same. */
static uint64_t words_key(const struct line *line) {
    struct text_buffer buffer;
    print_where(text_buffer_open(&buffer), line, 0);
    char *words = text_buffer_close(&buffer);
    uint64_t key = hash_bytes(words, strlen(words));
    free(words);
    return key;
}

/* In order of first appearance. The caller frees them. */
static line_array collect_lines(const struct frame_report *frame) {
    line_array by_step = {0}, by_words = {0};
    struct map places = {0};
    ARRAY_EACH (step, frame->steps)
        add_line(&by_step, &places, step_key(step),
                 (struct line){step, step->end_ns - step->start_ns, step->end_ns, 1, step->text,
                               step->end_ns - step->start_ns,
                               .peer = outsider_is_peer(&step->outsider) ? &step->outsider : NULL});
    map_free(&places);
    ARRAY_EACH (line, by_step)
        add_line(&by_words, &places, words_key(line), *line);
    map_free(&places);
    ARRAY_FREE(by_step);
    return by_words;
}

/* Returns the time of the lines that it took out. */
static int64_t drop_small_lines(line_array *lines, int64_t small_ns) {
    int64_t rest_ns = 0;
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
    print(printer, FAINT, "%9.2f", to_ms(line->step->start_ns - start_ns));
    print(printer, STRONG, "%9.2f  ", to_ms(line->ns));
    print_where(printer, line, width);
    bool is_spread = line->end_ns - line->step->start_ns > line->ns + line->ns / 10;
    if (line->count > 1 && !kind_is_active(line->step->kind))
        print(printer, FAINT, "  [%s times, until %.2f]", count_words(line->count).text,
              to_ms(line->end_ns - start_ns));
    else if (is_spread)
        print(printer, FAINT, "  [on and off until %.2f]", to_ms(line->end_ns - start_ns));
    end_line(printer);
}

static void print_steps(const struct printer *printer, const struct frame_report *frame) {
    line_array lines = collect_lines(frame);
    int64_t small_ns = (frame->frame.end_ns - frame->frame.start_ns) / SMALL_STEP_DIVISOR + 10 * MICROSECOND;
    int64_t rest_ns = drop_small_lines(&lines, small_ns);
    while (lines.count > MOST_LINES)
        rest_ns += drop_small_lines(&lines, small_ns *= 2);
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
    print(printer, PLAIN, "%s %" PRIu64 " of ", hitch->cycle.period_ns ? "Cycle" : "Frame", hitch->number);
    ARRAY_EACH (stream, report->streams)
        if ((*stream)->id == frame->stream)
            print_stream_name(printer, report, *stream);
    print(printer, PLAIN, ", %s in, took %.1f ms", duration_words(max_ns(hitch->start_ns - report->start_ns, 0)).text,
          to_ms(hitch->end_ns - hitch->start_ns));
    if (hitch->expected_ns)
        print(printer, PLAIN, " of the %.1f ms that it had", to_ms(hitch->expected_ns));
    print(printer, PLAIN, ": ");
    print(printer, hitch->class >= FRAME_LATE ? BAD : PLAIN, "%s", CLASSES[hitch->class]);
    print_gpu_reason(printer, hitch);
    end_line(printer);
    if (hitch->cycle.period_ns)
        print_cycle(printer, hitch);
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
    print_advice_line(printer, advice_for_cause(cause), 0);
}
