/* A client that wakes more than a quantum late finds the clock at a later cycle, for which it seems early. So a jump in
 * the clock's position is taken for a late start of the first cycle that was skipped.
 *
 *     graph     |0     |1     |2     |3     |4
 *     client     [0]    . . . . . . . .[3]   [4]       this call was due at 1, and missed its deadline at 2
 */
#include "inprocess/agent/sound/graph.h"

/* A client that supplies more than it was asked for is not called again until that has been played. */
static int64_t next_call_ns(const struct jd_graph *graph) {
    uint32_t supplied = LOAD(graph->supplied);
    return graph->start_ns + graph->period_ns * (supplied ? (supplied - 1) / JD_CYCLE_PARTS + 1 : 1);
}

static bool has_skipped(const struct jd_sound *sound, const struct jd_graph_clock *clock) {
    const struct jd_graph *last = &sound->graph;
    int64_t jump_ns = jd_samples_ns(clock->position - last->position, clock->rate);
    int64_t passed_ns = clock->start_ns - last->start_ns;
    int64_t usual_ns = next_call_ns(last) - last->start_ns + last->period_ns / 2;
    /* A jump that took no time is a move to another clock. */
    return last->end_ns <= last->start_ns + last->period_ns && jump_ns > usual_ns && passed_ns > usual_ns &&
           jump_ns < passed_ns + last->period_ns;
}

bool jd_graph_begin(struct jd_sound *sound, const struct jd_graph_clock *clock) {
    struct jd_graph *graph = &sound->graph;
    int64_t period_ns = jd_samples_ns(clock->quantum, clock->rate);
    if (!period_ns)
        return false;
    struct jd_cycle cycle = {sound->source,
                             jd_sound_key(sound),
                             jd_earlier(clock->start_ns, jd_sound_now_ns()),
                             clock->start_ns + period_ns,
                             period_ns,
                             0};
    bool follows = LOAD(graph->start_ns) && !clock->is_freewheeling;
    bool skipped = follows && period_ns == graph->period_ns && has_skipped(sound, clock);
    if (!follows) {
        cycle.due_ns = 0;
        cycle.flags = JD_CYCLE_RESUMED;
    } else if (skipped) {
        cycle.due_ns = next_call_ns(graph);
        cycle.deadline_ns = cycle.due_ns + period_ns;
        cycle.flags = JD_CYCLE_MISSED;
    } else if (cycle.due_ns < graph->end_ns) {
        /* The call before held this one up, and that lateness is counted there. */
        cycle.due_ns = graph->end_ns;
        cycle.deadline_ns = cycle.due_ns + period_ns;
    }
    uint64_t played = (uint64_t)(clock->position - graph->position) * JD_CYCLE_PARTS / clock->quantum;
    uint32_t supplied = LOAD(graph->supplied);
    supplied = follows && supplied > played ? supplied - (uint32_t)played : 0;
    cycle.deadline_ns += supplied / JD_CYCLE_PARTS * period_ns;
    STORE(graph->supplied, supplied);
    STORE(graph->start_ns, clock->is_freewheeling ? 0 : clock->start_ns);
    graph->period_ns = period_ns;
    graph->position = clock->position;
    sound->quantum = clock->quantum;
    sound->rate = clock->rate;
    jd_cycle_begin(&cycle);
    return skipped;
}

void jd_graph_end(struct jd_sound *sound, uint32_t flags) {
    jd_cycle_end(sound->source, jd_sound_key(sound), flags, 0);
    sound->graph.end_ns = jd_sound_now_ns();
    if (LOAD(sound->graph.start_ns))
        jd_sound_check_state(sound, sound->graph.end_ns);
}
