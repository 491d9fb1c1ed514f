#include "analysis/about_run.h"

enum { MAX_NOTES = 64, MAX_FACTS = 256 };

static void add_note(struct report *report, const struct note_entry *note) {
    ARRAY_EACH (known, report->notes)
        if (known->kind == note->kind && known->text == note->text)
            return;
    if (note->kind < NOTE_KINDS && NOTE_DESCRIPTIONS[note->kind].key && report->notes.count < MAX_NOTES)
        ARRAY_PUSH(report->notes, *note);
}

static void add_fact(fact_array *facts, const struct fact_entry *fact) {
    ARRAY_EACH (known, *facts) {
        if (!strcmp(known->key, fact->key)) {
            known->value = fact->value;
            return;
        }
    }
    if (facts->count < MAX_FACTS)
        ARRAY_PUSH(*facts, *fact);
}

static void add_machine_reading(struct analysis *analysis, const struct entry *entry) {
    struct machine_report *machine = &analysis->report.machine;
    machine->watched |= entry->machine.watched % (1u << CONDITIONS);
    machine->hides_processes |= entry->machine.hides_processes;
    machine->active = entry->machine.active;
    machine->active_until_ns = entry->time_ns;
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (machine->active >> condition & 1)
            machine->active_ns[condition] =
                min_ns(machine->active_ns[condition] + entry->time_ns - entry->machine.since_ns, TIME_MAX);
    machine_history_add(&analysis->machine, entry);
}

static void add_gpu_usage(struct analysis *analysis, const struct entry *entry) {
    struct machine_report *machine = &analysis->report.machine;
    const struct gpu_usage_entry *usage = &entry->gpu_usage;
    if (!is_in_range(analysis, usage->since_ns, entry->time_ns))
        return;
    ARRAY_EACH (stream, analysis->active)
        if ((*stream)->process == usage->process && (*stream)->judge &&
            jd_stream_kind_of((*stream)->report->source) == JD_STREAM_PICTURE)
            gpu_usage_add(&(*stream)->report->gpu_usage, entry);
    machine->watched |= (usage->known & GPU_USAGE_EVICTION ? 1u << CONDITION_GPU_EVICTION : 0) |
                        (usage->known & GPU_USAGE_OTHERS ? 1u << CONDITION_GPU_SHARED : 0);
    uint32_t active = machine_history_add_gpu(&analysis->machine, entry);
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (active >> condition & 1)
            machine->active_ns[condition] =
                min_ns(machine->active_ns[condition] + entry->time_ns - usage->since_ns, TIME_MAX);
}

void about_run_add_pauses(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    if (entry->type == ENTRY_PAUSE && is_in_range(analysis, entry->event.start_ns, entry->event.end_ns))
        pause_totals_add(&report->pauses, &entry->event, report->run.long_pause_ns);
    else if (entry->type == ENTRY_PAUSE_TOTALS && !analysis->has_pauses && !has_range(analysis))
        report->pauses = pause_totals_from_entry(entry);
    analysis->has_pauses = true;
}

void about_run_add(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    if (entry->type == ENTRY_RUN) {
        uint32_t first_segment = analysis->has_start ? report->run.segment : entry->run.segment;
        note_start(analysis, entry->time_ns);
        report->run = entry->run;
        report->run.segment = first_segment;
    } else if (entry->type == ENTRY_END) {
        report->whole = true;
        report->wait_status = entry->end.wait_status;
        report->processes = entry->end.processes;
    } else if (entry->type == ENTRY_COST) {
        report->cost = entry->cost;
        report->cost_over_ns = entry->time_ns - report->start_ns;
    } else if (entry->type == ENTRY_NOTE) {
        add_note(report, &entry->note);
    } else if (entry->type == ENTRY_MARK && is_in_range(analysis, entry->time_ns, entry->time_ns)) {
        marks_add(&report->marks, entry, report->start_ns + report->from_ns);
    } else if (entry->type == ENTRY_FACT) {
        add_fact(entry->fact.is_of_machine ? &report->machine.facts : &report->facts, &entry->fact);
    } else if (entry->type == ENTRY_GPU_USAGE) {
        add_gpu_usage(analysis, entry);
    } else if (entry->type == ENTRY_MACHINE) {
        add_machine_reading(analysis, entry);
    } else if (entry->type == ENTRY_LOSS && entry->loss.kind < LOSSES) {
        report->losses[entry->loss.kind] = entry->loss.count;
    }
}
