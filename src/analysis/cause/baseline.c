#include "analysis/cause/baseline.h"

#include <math.h>

#include "base/units.h"

enum { MAX_FRAMES = 48, LATEST_FRAMES = 8, SHORTEST_SCENE = 4, MAX_THREADS = 128, MAX_SAMPLES = 256 };

static const int64_t USUAL_SAMPLE_PERIOD_NS = 4 * MILLISECOND;
/* A kernel with 100 ticks a second has the longest. More time between two samples was spent in a system call. */
static const int64_t LONGEST_SAMPLE_PERIOD_NS = 11 * MILLISECOND;
/* A change of scene changes the frames' work by at least this much, by this share, and by so many standard errors. */
static const double SCENE_CHANGE_NS = 1.5e6, SCENE_CHANGE_SHARE = 0.2, SCENE_CHANGE_ERRORS = 5;

static void add_stacks(struct map *costs, const attributed_array *times, const struct walked_frame *frame,
                       bool as_any_kind) {
    weighted_stack_array stacks = weigh_stacks(times, frame, USUAL_SAMPLE_PERIOD_NS);
    ARRAY_EACH (stack, stacks)
        costs_add_stack(costs, as_any_kind ? ANY_KIND : stack->kind, stack, stack->ns);
    ARRAY_FREE(stacks);
}

static void raise_to(struct map *most, const struct map *costs) {
    MAP_EACH (cost, *costs)
        if (cost->value > map_get(most, cost->key))
            map_put(most, cost->key, cost->value);
}

static void add_thread(struct map *most, struct walked_frame *frame, uint64_t thread) {
    const interval_array *intervals = thread_states_of(&frame->graph.states, thread);
    step_array steps = {0};
    ARRAY_EACH (interval, *intervals) {
        struct step step = {max_ns(interval->start_ns, frame->evidence.start_ns),
                            min_ns(interval->end_ns, frame->evidence.end_ns),
                            thread,
                            interval->kind,
                            interval,
                            .link = NO_LINK};
        if (step_ns(&step) > 0 && step.kind != KIND_UNKNOWN)
            ARRAY_PUSH(steps, step);
    }
    attributed_array times = {0};
    ARRAY_EACH (step, steps)
        ARRAY_PUSH(times, (struct attributed_time){step, step_ns(step)});
    struct map costs = {0};
    add_stacks(&costs, &times, frame, false);
    raise_to(most, &costs);
    map_free(&costs);
    ARRAY_FREE(times);
    ARRAY_FREE(steps);
}

static size_t count_samples(struct baseline *baseline, const event_array *samples, const struct frame_evidence *frame) {
    size_t first = first_ending_after(samples, frame->start_ns);
    size_t end = first_ending_after(samples, frame->end_ns);
    for (size_t index = first; index < end; index++) {
        uint64_t ns = samples->items[index].wait == JD_WAIT_NONE ? samples->items[index].cpu_ns : 0;
        if (ns && ns <= (uint64_t)LONGEST_SAMPLE_PERIOD_NS) {
            baseline->samples++;
            baseline->samples_ns += (int64_t)ns;
        }
    }
    if (baseline->samples > MAX_SAMPLES) {
        baseline->samples_ns = baseline->samples_ns / baseline->samples * (MAX_SAMPLES / 2);
        baseline->samples = MAX_SAMPLES / 2;
    }
    return end - first;
}

/* Of very many threads, only those with a stack in the frame are worth the time. */
static void add_threads(struct baseline *baseline, struct map *most, struct walked_frame *frame) {
    const struct timeline *timeline = timelines_find(frame->evidence.timelines, process_of(frame->evidence.presenter));
    if (!timeline)
        return;
    MAP_EACH (entry, timeline->threads) {
        const struct thread_events *events = map_entry_pointer(entry);
        uint64_t thread = thread_key(timeline->id, events->serial);
        size_t samples = count_samples(baseline, &events->by_type[EVENT_SAMPLE], &frame->evidence);
        if (thread != frame->evidence.presenter && (samples || timeline->threads.count <= MAX_THREADS))
            add_thread(most, frame, thread);
    }
}

/* Change-point detection: of all ways to split the frames into earlier and later ones, takes the split with the largest
 * t statistic of their work. Returns how many frames are later, or all of them if there is no clear change. */
static size_t find_scene_frames(const struct baseline *baseline) {
    size_t count = baseline->frames.count;
    double sum = 0, squares = 0;
    ARRAY_EACH (frame, baseline->frames) {
        sum += (double)frame->work_ns;
        squares += (double)frame->work_ns * (double)frame->work_ns;
    }
    size_t best = count;
    double best_errors = SCENE_CHANGE_ERRORS, later_sum = 0;
    for (size_t later = 1; later < count; later++) {
        later_sum += (double)baseline->frames.items[count - later].work_ns;
        double later_mean = later_sum / (double)later;
        double earlier_mean = (sum - later_sum) / (double)(count - later);
        double change = fabs(later_mean - earlier_mean);
        double variance = fmax(1, squares - later_sum * later_mean - (sum - later_sum) * earlier_mean) / (double)count;
        double errors = change / sqrt(variance / (double)later + variance / (double)(count - later));
        if (later >= SHORTEST_SCENE && errors > best_errors && change > SCENE_CHANGE_NS &&
            change > SCENE_CHANGE_SHARE * fmax(later_mean, earlier_mean)) {
            best = later;
            best_errors = errors;
        }
    }
    return best;
}

static void count_in_scene(struct baseline *baseline, size_t from_end, int sign) {
    const struct baseline_frame *frame = &baseline->frames.items[baseline->frames.count - from_end];
    for (enum scope scope = 0; scope < SCOPES; scope++)
        moments_add(&baseline->scene[scope], &frame->costs[scope], sign);
}

static void resize_scene(struct baseline *baseline, size_t frames) {
    while (baseline->scene_frames < frames)
        count_in_scene(baseline, ++baseline->scene_frames, 1);
    while (baseline->scene_frames > frames)
        count_in_scene(baseline, baseline->scene_frames--, -1);
}

static void free_frame(struct baseline_frame *frame) {
    for (enum scope scope = 0; scope < SCOPES; scope++)
        map_free(&frame->costs[scope]);
}

static void push_frame(struct baseline *baseline, struct baseline_frame frame) {
    if (baseline->frames.count == MAX_FRAMES) {
        resize_scene(baseline, baseline->scene_frames - (baseline->scene_frames == MAX_FRAMES));
        free_frame(&baseline->frames.items[0]);
        ARRAY_REMOVE(baseline->frames, 0, 1);
    }
    ARRAY_PUSH(baseline->frames, frame);
    baseline->added++;
    baseline->scene_frames++;
    count_in_scene(baseline, 1, 1);
    resize_scene(baseline, find_scene_frames(baseline));
}

void baseline_add(struct baseline *baseline, struct walked_frame *on_time) {
    const struct frame_evidence *evidence = &on_time->evidence;
    pacing_learn(&baseline->pacing, on_time);
    attributed_array all = {0}, work = {0};
    ARRAY_EACH (step, on_time->own_steps) {
        ARRAY_PUSH(all, (struct attributed_time){step, step_ns(step)});
        if (!baseline_is_pacing(baseline, on_time, step))
            ARRAY_PUSH(work, ARRAY_LAST(all));
    }
    struct baseline_frame frame = {.end_ns = evidence->end_ns, .work_ns = attributed_total_ns(&work)};
    /* A frame that overran by under half a refresh is not late. But if such frames became the usual ones, work that
     * grows slowly would never stand out. */
    bool overran = evidence->has_deadline && frame.work_ns > evidence->expected_ns + evidence->expected_ns / 10;
    if (!overran || baseline->frames.count < LATEST_FRAMES) {
        add_stacks(&frame.costs[ON_PATH], &work, on_time, false);
        add_stacks(&frame.costs[ON_PATH], &all, on_time, true);
        costs_add_zones(&frame.costs[ON_PATH], on_time);
        raise_to(&frame.costs[ANY_THREAD], &frame.costs[ON_PATH]);
        add_threads(baseline, &frame.costs[ANY_THREAD], on_time);
        push_frame(baseline, frame);
    }
    ARRAY_FREE(all);
    ARRAY_FREE(work);
}

void baseline_free(struct baseline *baseline) {
    pacing_free(&baseline->pacing);
    ARRAY_EACH (frame, baseline->frames)
        free_frame(frame);
    ARRAY_FREE(baseline->frames);
    for (enum scope scope = 0; scope < SCOPES; scope++)
        moments_free(&baseline->scene[scope]);
    *baseline = (struct baseline){0};
}

void baseline_set_aside(struct baseline *baseline, int64_t time_ns) {
    for (; baseline->scene_frames > SHORTEST_SCENE && ARRAY_LAST(baseline->frames).end_ns > time_ns;
         baseline->aside++) {
        count_in_scene(baseline, 1, -1);
        baseline->frames.count--;
        baseline->scene_frames--;
        baseline->added--;
    }
}

void baseline_take_back(struct baseline *baseline) {
    for (; baseline->aside; baseline->aside--) {
        baseline->frames.count++;
        baseline->scene_frames++;
        baseline->added++;
        count_in_scene(baseline, 1, 1);
    }
}

void baseline_drop_aside(struct baseline *baseline) {
    while (baseline->aside)
        free_frame(&baseline->frames.items[baseline->frames.count + --baseline->aside]);
}

int64_t baseline_sample_period_ns(const struct baseline *baseline) {
    return baseline->samples >= LATEST_FRAMES ? baseline->samples_ns / baseline->samples : USUAL_SAMPLE_PERIOD_NS;
}

int64_t baseline_slack_ns(const struct baseline *baseline, const struct frame_evidence *evidence) {
    int64_t work_ns = 0;
    for (size_t from_end = 1; evidence->has_deadline && from_end <= baseline->scene_frames; from_end++)
        work_ns += baseline->frames.items[baseline->frames.count - from_end].work_ns / (int64_t)baseline->scene_frames;
    return max_ns(0, evidence->expected_ns - work_ns);
}

static struct cost_estimate estimate_in_scene(const struct usual *usual, uint64_t kind, uint64_t what) {
    const struct baseline *baseline = usual->baseline;
    return moments_estimate(&baseline->scene[usual->scope], cost_key(kind, what), (double)baseline->scene_frames);
}

int64_t usual_ns(const struct usual *usual, uint64_t kind, uint64_t what) {
    return (int64_t)(estimate_in_scene(usual, kind, what).mean_ns * usual->frames);
}

double usual_scale(const struct usual *usual, uint64_t kind) {
    double with_stack_ns = estimate_in_scene(usual, kind, WITH_STACK).mean_ns;
    return usual->frames * (with_stack_ns > 0 ? estimate_in_scene(usual, kind, WHOLE_KIND).mean_ns / with_stack_ns : 1);
}

/* A scene may change with no change in the total of its work, so the mean of the latest frames counts if it is higher.
 */
struct cost_estimate usual_function_cost(const struct usual *usual, uint64_t kind, uint64_t function) {
    const struct baseline *baseline = usual->baseline;
    struct cost_estimate estimate = estimate_in_scene(usual, kind, function);
    double latest_ns = 0;
    for (size_t from_end = 1; baseline->scene_frames > LATEST_FRAMES && from_end <= LATEST_FRAMES; from_end++)
        latest_ns += (double)cost_ns(&baseline->frames.items[baseline->frames.count - from_end].costs[usual->scope],
                                     kind, function);
    estimate.mean_ns = fmin(fmax(estimate.mean_ns, latest_ns / LATEST_FRAMES) * usual_scale(usual, kind), TIME_MAX);
    estimate.variance *= usual->frames;
    return estimate;
}
