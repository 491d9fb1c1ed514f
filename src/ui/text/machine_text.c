#include "ui/text/machine_text.h"

static const uint32_t ALL_CONDITIONS = (1u << CONDITIONS) - 1;

static bool has_hitches(const struct report *report) {
    ARRAY_EACH (stream, report->streams)
        if ((*stream)->groups.count)
            return true;
    return false;
}

/* Every hitch was explained, and none by a wait for a CPU. */
static bool rules_out_competition(const struct report *report) {
    ARRAY_EACH (stream, report->streams)
        ARRAY_EACH (group, (*stream)->groups)
            if (group->kind_lost_ns[KIND_PREEMPTED] || group->kind_lost_ns[KIND_WAKE_LATENCY] ||
                group->kind_lost_ns[KIND_UNKNOWN] || group->kind_lost_ns[KIND_OVERSLEEP] ||
                group->cause.peer.kind == KIND_PREEMPTED || group->cause.outsider.kind == OUTSIDER_STARVED_PEER)
                return false;
    return true;
}

static uint32_t ruled_out(const struct report *report) {
    return has_hitches(report) ? report->machine.watched & ~report->machine.undecided : 0;
}

static void print_list(const struct printer *printer, const char *heading, const char *first, uint32_t conditions) {
    if (!first && !conditions)
        return;
    print(printer, FAINT, "%s: %s", heading, first ? first : "");
    for (enum condition condition = 0; condition < CONDITIONS; condition++) {
        if (conditions >> condition & 1) {
            print(printer, FAINT, "%s%s", first ? ", " : "", condition_words(condition)->noun);
            first = "";
        }
    }
    print(printer, FAINT, ".");
    end_line(printer);
}

void print_machine(const struct printer *printer, const struct report *report) {
    const struct machine_report *machine = &report->machine;
    if (machine->watched && has_hitches(report)) {
        print_list(printer, "Ruled out", rules_out_competition(report) ? "a lack of CPU" : NULL, ruled_out(report));
        print_list(printer, "Not readable on this machine", machine->hides_processes ? "other users' processes" : NULL,
                   ALL_CONDITIONS & ~machine->watched);
    }
    ARRAY_EACH (fact, machine->facts)
        print(printer, FAINT, "%s%s %s", fact == machine->facts.items ? "Machine: " : "; ", fact->key, fact->value);
    if (machine->facts.count)
        end_line(printer);
}

static json_t *conditions_json(uint32_t conditions) {
    json_t *keys = json_array();
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (conditions >> condition & 1)
            json_array_append_new(keys, json_string(condition_words(condition)->key));
    return keys;
}

json_t *machine_json(const struct report *report) {
    const struct machine_report *machine = &report->machine;
    if (!machine->watched && !machine->facts.count)
        return json_null();
    json_t *facts = json_object();
    ARRAY_EACH (fact, machine->facts)
        json_object_set_new(facts, fact->key, json_string(fact->value));
    return json_pack("{s:o, s:o, s:o, s:b}", "facts", facts, "ruled_out", conditions_json(ruled_out(report)),
                     "unreadable", conditions_json(ALL_CONDITIONS & ~machine->watched), "hides_processes",
                     machine->hides_processes);
}
