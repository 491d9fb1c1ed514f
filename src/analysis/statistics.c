#include "analysis/statistics.h"

#include "base/memory.h"
#include "base/units.h"

enum { MAX_PROCESSES = 64 };

static void free_process(struct process_statistics *process) {
    ARRAY_FREE(process->all);
    movements_free(&process->movements);
    free(process);
}

static struct process_statistics *find_process(const struct statistics *statistics, uint32_t process_id) {
    ARRAY_EACH (process, statistics->processes)
        if ((*process)->footprint.process == process_id)
            return *process;
    return NULL;
}

/* Makes room by forgetting the oldest that has ended, and is null if none has. */
static struct process_statistics *process_for(struct statistics *statistics, uint32_t process_id) {
    struct process_statistics *process = find_process(statistics, process_id);
    if (process)
        return process;
    for (size_t index = 0; statistics->processes.count == MAX_PROCESSES; index++) {
        if (index == MAX_PROCESSES)
            return NULL;
        if (!statistics->processes.items[index]->footprint.ended)
            continue;
        statistics->processes_left_out += statistics->processes.items[index]->all.count > 0;
        free_process(statistics->processes.items[index]);
        ARRAY_REMOVE(statistics->processes, index, 1);
    }
    process = allocate(sizeof *process);
    process->footprint = (struct footprint_entry){process_id, .name = ""};
    ARRAY_PUSH(statistics->processes, process);
    return process;
}

static struct statistic *statistic_for(struct process_statistics *process, uint64_t number) {
    if (!process || number >= JD_STAT_CELLS)
        return NULL;
    while (process->all.count <= number)
        ARRAY_PUSH(process->all, (struct statistic){0});
    return &process->all.items[number];
}

static void add_statistic(struct statistics *statistics, const struct statistic_entry *entry, bool is_before) {
    if (entry->kind < JD_STAT_COUNTER || entry->kind > JD_STAT_HISTOGRAM || !jd_is_stat_key(entry->key))
        return;
    struct process_statistics *process = process_for(statistics, entry->process);
    struct statistic *statistic = statistic_for(process, entry->number);
    if (!statistic)
        return;
    if (statistic->entry.kind &&
        (statistic->entry.kind != entry->kind || strcmp(statistic->entry.key, entry->key) != 0)) {
        *statistic = (struct statistic){0};
        movements_forget(&process->movements, entry->number);
    }
    statistic->entry = *entry;
    if (is_before)
        statistic->before = entry->reading.value;
}

static void add_footprint(struct statistics *statistics, const struct footprint_entry *entry, bool is_before) {
    struct process_statistics *process = process_for(statistics, entry->process);
    if (!process) {
        statistics->processes_left_out += entry->ended;
        return;
    }
    process->footprint = *entry;
    if (is_before)
        process->before = entry->figures;
}

/* What the program's parent saw is the second choice, since that peak may be a child's. */
static void add_end(struct statistics *statistics, const struct end_entry *end, bool is_before) {
    struct footprint_entry entry = {.pid = end->pid, .name = ""};
    ARRAY_EACH (process, statistics->processes)
        if ((*process)->footprint.pid == end->pid)
            entry = (*process)->footprint;
    entry.figures = end->footprint;
    if (end->pid && !entry.own)
        add_footprint(statistics, &entry, is_before);
}

static void add_increases(struct statistics *statistics, const struct entry *entry,
                          const struct statistics_scope *scope) {
    struct process_statistics *process = process_for(statistics, entry->increases.process);
    const struct numbers *pairs = &entry->increases.pairs;
    for (size_t index = 0; index + 1 < pairs->count; index += 2) {
        struct statistic *statistic = statistic_for(process, pairs->values[index]);
        if (!statistic)
            return;
        process->has_increases = true;
        if (entry->time_ns <= scope->after_ns)
            return;
        statistic->increase += pairs->values[index + 1];
        if (scope->follows_frames)
            movements_add(&process->movements, entry->time_ns, (uint32_t)pairs->values[index],
                          pairs->values[index + 1]);
    }
}

bool is_about_statistics(enum entry_type type) {
    return type >= ENTRY_FOOTPRINT && type <= ENTRY_ZONE_TOTALS;
}

void statistics_add(struct statistics *statistics, const struct entry *entry, const struct statistics_scope *scope) {
    bool is_before = entry->time_ns <= scope->after_ns;
    if (entry->time_ns > scope->until_ns)
        return;
    if (entry->type == ENTRY_STATISTIC) {
        add_statistic(statistics, &entry->statistic, is_before);
    } else if (entry->type == ENTRY_FOOTPRINT) {
        add_footprint(statistics, &entry->footprint, is_before);
    } else if (entry->type == ENTRY_END) {
        add_end(statistics, &entry->end, is_before);
    } else if (entry->type == ENTRY_INCREASES) {
        add_increases(statistics, entry, scope);
    } else if (entry->type == ENTRY_ZONE_TIMES && !is_before) {
        zone_table_add(&statistics->zones, &entry->zone);
    } else if (entry->type == ENTRY_ZONE_TOTALS && !scope->is_range) {
        struct zone_times *row = zone_table_row(&statistics->zones, entry->zone.name);
        *row = (struct zone_times){.name = row->name};
        zone_table_add(&statistics->zones, &entry->zone);
    }
}

void statistics_add_frame(struct statistics *statistics, uint32_t process_id, uint32_t stream, uint64_t number,
                          const struct frame *frame) {
    struct process_statistics *process = find_process(statistics, process_id);
    if (process)
        movements_add_frame(&process->movements, stream, number, frame);
}

/* By index and by copy, since `take` may feed these same entries back. */
void statistics_to_entries(const struct statistics *statistics, int64_t time_ns, entry_callback *take, void *context) {
    for (size_t place = 0; place < statistics->processes.count; place++) {
        const struct process_statistics *process = statistics->processes.items[place];
        take(context, &(struct entry){ENTRY_FOOTPRINT, time_ns, .footprint = process->footprint});
        for (size_t number = 0; number < process->all.count; number++)
            if (process->all.items[number].entry.kind)
                take(context, &(struct entry){ENTRY_STATISTIC, time_ns, .statistic = process->all.items[number].entry});
    }
    for (size_t row = 0; row < statistics->zones.rows.count; row++)
        take(context, &(struct entry){ENTRY_ZONE_TOTALS, time_ns, .zone = statistics->zones.rows.items[row]});
}

static int by_order(const void *a, const void *b) {
    const struct statistic_entry *first = &((const struct statistic *)a)->entry;
    const struct statistic_entry *second = &((const struct statistic *)b)->entry;
    return first->order != second->order ? COMPARE(first->order, second->order)
                                         : COMPARE(first->number, second->number);
}

static int by_self_time(const void *a, const void *b) {
    const struct zone_times *first = a;
    const struct zone_times *second = b;
    return first->self_ns != second->self_ns ? COMPARE(second->self_ns, first->self_ns)
                                             : strcmp(first->name, second->name);
}

static uint64_t since(uint64_t now, uint64_t before) {
    return now > before ? now - before : 0;
}

static void finish_process(struct process_statistics *process, bool is_range, unusual_array *unusual) {
    size_t kept = 0;
    ARRAY_EACH (statistic, process->all) {
        struct statistic_entry *entry = &statistic->entry;
        if (jd_stat_is_sum(entry->kind))
            movements_list(&process->movements, entry, unusual);
        if (is_range) {
            entry->reading.value =
                process->has_increases ? statistic->increase : sum_increase(entry->reading.value, statistic->before);
            entry->removed &= !entry->reading.value;
        }
        if (is_range ? jd_stat_is_sum(entry->kind) : entry->kind != 0)
            process->all.items[kept++] = *statistic;
    }
    process->all.count = kept;
    ARRAY_SORT(process->all, by_order);
    struct jd_footprint *figures = &process->footprint.figures;
    figures->wall_ns = since(figures->wall_ns, process->before.wall_ns);
    figures->cpu_ns = since(figures->cpu_ns, process->before.cpu_ns);
}

/* A process with no statistics is printed only if none has any, and then in its last process alone. */
void statistics_finish(struct statistics *statistics, bool is_range) {
    size_t kept = 0;
    size_t count = statistics->processes.count;
    for (size_t index = 0; index < count; index++) {
        struct process_statistics *process = statistics->processes.items[index];
        if (process->all.count || (!kept && index == count - 1)) {
            finish_process(process, is_range, &statistics->unusual);
            statistics->processes.items[kept++] = process;
        } else {
            free_process(process);
        }
    }
    statistics->processes.count = kept;
    unusual_sort(&statistics->unusual);
    ARRAY_SORT(statistics->zones.rows, by_self_time);
}

void statistics_free(struct statistics *statistics) {
    ARRAY_EACH (process, statistics->processes)
        free_process(*process);
    ARRAY_FREE(statistics->processes);
    ARRAY_FREE(statistics->unusual);
    zone_table_free(&statistics->zones);
}
