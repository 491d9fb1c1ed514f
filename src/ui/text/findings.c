#include "ui/text/findings.h"
#include "ui/text/sound_text.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"
#include "ui/text/outsider_text.h"
#include "ui/text/pattern_text.h"
#include "ui/text/screen_text.h"
#include "ui/text/sentence.h"

enum { BRIEF_PATTERNS = 2 };

static void print_function(const struct printer *printer, const struct stack *stack) {
    const struct location *location = stack->location;
    print(printer, CODE, "%s", location->function);
    if (function_file(location)[0] && function_line(location))
        print(printer, FAINT, " (%s:%u)", base_name(function_file(location)), function_line(location));
    if (stack->caller && !location_is_system(stack->caller->location)) {
        print(printer, FAINT, " < ");
        print(printer, CODE, "%s", stack->caller->location->function);
    }
}

/* "game ran physics (world.c:11) < step for 14.5 ms" */
static void print_frame_cost(const struct printer *printer, const struct frame_cost *cost) {
    print_thread_group(printer, &cost->thread_group);
    if (cost->activity == ACTIVITY_CPU)
        print(printer, PLAIN, " ran");
    else if (cost->activity == ACTIVITY_RUNNABLE)
        print(printer, PLAIN, " had no CPU");
    else if (cost->wait == JD_WAIT_SLEEP)
        print(printer, PLAIN, " slept");
    else if (jd_wait_is_in_driver(cost->wait))
        print(printer, PLAIN, " waited for the GPU or the display");
    else
        print(printer, PLAIN, " waited on %s", wait_noun(cost->wait));
    if (cost->stack) {
        print(printer, PLAIN, cost->activity == ACTIVITY_CPU ? " " : " in ");
        print_function(printer, cost->stack);
    }
    print(printer, PLAIN, " for %s", duration_words(cost->ns).text);
    if (cost->earlier_ns >= 0)
        print(printer, PLAIN, ", up from %s", duration_words(cost->earlier_ns).text);
}

static void print_slow(const struct printer *printer, const struct report *report, const struct finding *finding) {
    const struct slow_finding *slow = &finding->slow;
    if (slow->has_fallen)
        print(printer, BAD, "fell from %.0f to %.0f fps", slow->wanted_fps, slow->fps);
    else if (slow->wanted_fps > 0)
        print(printer, BAD, "kept up only %.0f of %.0f fps", slow->fps, slow->wanted_fps);
    else
        print(printer, BAD, "reached only %.0f fps, with no time to spare", slow->fps);
    if (!slow->is_whole_run)
        print(printer, PLAIN, ", for %s from %s in", duration_words(slow->end_ns - slow->start_ns).text,
              duration_words(max_ns(slow->start_ns - report->start_ns, 0)).text);
    if (!slow->cost.thread_group.name)
        return;
    print(printer, PLAIN, ": in a frame of %s, ", duration_words(slow->frame_ns).text);
    print_frame_cost(printer, &slow->cost);
    if (slow->contender.kind)
        print_contender(printer, &slow->contender);
    if (slow->awaited.thread_group.name) {
        print(printer, PLAIN, ", likely because ");
        print_frame_cost(printer, &slow->awaited);
    }
}

static void print_uneven(const struct printer *printer, const struct report *report, const struct finding *finding) {
    (void)report;
    const struct uneven_finding *uneven = &finding->uneven;
    print(printer, WARNING, "is paced unevenly");
    print(printer, PLAIN, ": %s of its frames jump between about %s and %s, which shows though they are not late",
          share_words(uneven->jumps, uneven->frames).text, duration_words(uneven->short_ns).text,
          duration_words(uneven->long_ns).text);
}

static void print_on_demand(const struct printer *printer, const struct report *report, const struct finding *finding) {
    (void)report;
    print(printer, WARNING, "seems to draw only on change");
    print(printer, PLAIN, ": it idled in its main loop through %s of its %s frames, which ",
          count_words(finding->on_demand.idle_intervals).text, count_words(finding->on_demand.intervals).text);
    print(printer, STRONG, "judder run --on-demand");
    print(printer, PLAIN, " leaves out");
}

static void print_condition(const struct printer *printer, const struct report *report, const struct finding *finding) {
    (void)report;
    const struct machine_finding *machine = &finding->machine;
    print(printer, PLAIN, "had %s of its %s hitches while ", count_words(machine->hitches_with).text,
          count_words(machine->hitches).text);
    if (machine->disk)
        print(printer, WARNING, "the disk %s was busy", machine->disk);
    else
        print(printer, WARNING, "%s", condition_words(machine->condition)->clause);
    print(printer, PLAIN, ", which held for only %.0f%% of the run", ceil(100 * machine->share_of_time));
    if (machine->disk_user) {
        print(printer, PLAIN, machine->disk ? "; most of the I/O came from " : "; it was ");
        print_outsider(printer, &(struct outsider){OUTSIDER_PROCESS, .id = machine->disk_user_pid, machine->disk_user});
    }
}

/* Each prints what follows the stream's name, without the full stop. */
static const struct {
    const char *key;
    void (*print)(const struct printer *printer, const struct report *report, const struct finding *finding);
} FINDING_WORDS[FINDING_KINDS] = {
    [FINDING_SLOW] = {"slow", print_slow},
    [FINDING_UNEVEN] = {"uneven", print_uneven},
    [FINDING_ON_DEMAND] = {"on_demand", print_on_demand},
    [FINDING_MACHINE] = {"machine", print_condition},
    [FINDING_RATE] = {"rate", print_rate_finding},
    [FINDING_SCREEN] = {"screen", print_screen_finding},
    [FINDING_PERIODIC] = {"periodic", print_periodic},
    [FINDING_ONSET] = {"onset", print_onset},
    [FINDING_QUANTUM] = {"quantum", print_quantum_finding},
    [FINDING_PRIORITY] = {"priority", print_priority_finding},
};

const char *finding_key(enum finding_kind kind) {
    return FINDING_WORDS[kind].key;
}

const struct advice *advice_for_finding(const struct finding *finding) {
    if (finding->kind == FINDING_MACHINE)
        return find_advice(TOPIC_CONDITION, condition_words(finding->machine.condition)->key);
    if (finding->kind == FINDING_SLOW && finding->slow.cost.activity == ACTIVITY_RUNNABLE)
        return finding->slow.contender.kind ? advice_for_outsider(&finding->slow.contender)
                                            : find_advice(TOPIC_KIND, kind_name(KIND_PREEMPTED));
    if (finding->kind == FINDING_SLOW && finding->slow.awaited.activity == ACTIVITY_RUNNABLE)
        return find_advice(TOPIC_KIND, kind_name(KIND_PREEMPTED));
    if (finding->kind == FINDING_SLOW && !finding->slow.cost.thread_group.name)
        return find_advice(TOPIC_CASE, "slow with no cost");
    if (finding->kind == FINDING_ONSET && finding->onset.how == ONSET_TRIGGERED)
        return find_advice(TOPIC_CASE, strcmp(finding->onset.op, "input") ? "only with an op" : "only with input");
    return find_advice(TOPIC_FINDING, finding_key(finding->kind));
}

static bool is_pattern(const struct finding *finding) {
    return finding->kind == FINDING_PERIODIC || finding->kind == FINDING_ONSET;
}

static void print_finding(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream, const struct finding *finding) {
    print(printer, PLAIN, "%s ", stream->name);
    FINDING_WORDS[finding->kind].print(printer, report, finding);
    print(printer, PLAIN, ".");
}

void print_findings(const struct printer *printer, const struct report *report, const struct stream_report *stream) {
    const struct advice *given = NULL;
    ARRAY_EACH (finding, report->findings) {
        if (finding->stream != stream->id)
            continue;
        print_finding(printer, report, stream, finding);
        end_line(printer);
        if (advice_for_finding(finding) != given)
            print_advice_line(printer, advice_for_finding(finding), 2);
        given = advice_for_finding(finding);
    }
}

void print_brief_findings(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream, size_t most) {
    size_t patterns = 0, shown = 0;
    ARRAY_EACH (finding, report->findings) {
        if (finding->stream == stream->id && (!is_pattern(finding) || ++patterns <= BRIEF_PATTERNS) && shown++ < most) {
            print_finding(printer, report, stream, finding);
            end_line(printer);
        }
    }
}

static json_t *finding_json(const struct report *report, size_t stream_index, const struct finding *finding) {
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), NULL};
    if (!printer.out)
        out_of_memory();
    print_finding(&printer, report, report->streams.items[stream_index], finding);
    if (fclose(printer.out))
        out_of_memory();
    json_t *object = json_pack("{s:s, s:s, s:I}", "kind", FINDING_WORDS[finding->kind].key, "text", text, "stream",
                               (json_int_t)stream_index);
    free(text);
    json_object_set_new(object, "advice", json_string(advice_for_finding(finding)->line));
    if (is_pattern(finding))
        json_object_update_new(object, pattern_json(report, finding));
    if (finding->kind == FINDING_MACHINE)
        json_object_set_new(object, "condition", json_string(condition_words(finding->machine.condition)->key));
    return object;
}

json_t *findings_json(const struct report *report) {
    json_t *all = json_array();
    for (size_t index = 0; index < report->streams.count; index++)
        ARRAY_EACH (finding, report->findings)
            if (finding->stream == report->streams.items[index]->id)
                json_array_append_new(all, finding_json(report, index, finding));
    return all;
}
