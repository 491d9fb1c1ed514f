#include "recorder/retain/time_accounting.h"

#include "base/memory.h"
#include "base/units.h"

/* Each profiled thread takes room in every slice in which it is busy. */
enum { MAX_PROFILED_THREADS = 256, MAX_THREADS = 1 << 13, LONGEST_NAME = 63 };

struct employer {
    uint32_t pid;
    const char *name; /* the collector's */
};

struct employee {
    struct timesheet sheet; /* with no profiled thread until it needs one, since most threads are soon renamed */
    uint32_t tid;
    int64_t named_ns;
    char name[LONGEST_NAME + 1];
    const struct raw_stack *routine;
};

static uint64_t key_of(const struct profiled_thread *profiled_thread) {
    const struct code_address *start =
        profiled_thread->routine ? profiled_thread->routine->frames : &(struct code_address){0};
    uint64_t names = hash_mix(hash_string(profiled_thread->process), hash_string(profiled_thread->thread));
    return hash_mix(hash_mix(hash_mix(names, (uintptr_t)start->binary), start->address), profiled_thread->is_main);
}

static const struct profiled_thread *profiled_thread_for(struct time_accounting *time_accounting,
                                                         struct profiled_thread wanted) {
    if (time_accounting->profiled_threads.count >= MAX_PROFILED_THREADS &&
        !map_get(&time_accounting->profiled_threads, key_of(&wanted)))
        wanted = (struct profiled_thread){.process = "", .thread = "(other threads)"};
    struct profiled_thread *profiled_thread = map_get_pointer(&time_accounting->profiled_threads, key_of(&wanted));
    if (!profiled_thread) {
        profiled_thread = allocate(sizeof *profiled_thread);
        *profiled_thread = (struct profiled_thread){
            (uint32_t)time_accounting->profiled_threads.count, catalog_string(&time_accounting->names, wanted.process),
            catalog_string(&time_accounting->names, wanted.thread),
            stack_pool_hold(time_accounting->pool, wanted.routine), wanted.is_main};
        map_put_pointer(&time_accounting->profiled_threads, key_of(&wanted), profiled_thread);
    }
    return profiled_thread;
}

static void dismiss(struct time_accounting *time_accounting, uint64_t key) {
    struct employee *employee = map_get_pointer(&time_accounting->threads, key);
    if (!employee)
        return;
    timesheet_close(&employee->sheet);
    stack_pool_release(time_accounting->pool, employee->routine);
    map_put(&time_accounting->threads, key, 0);
    free(employee);
}

/* An `process` of 0 means all. */
static void dismiss_all(struct time_accounting *time_accounting, uint32_t process) {
    ARRAY(uint64_t) keys = {0};
    MAP_EACH (entry, time_accounting->threads)
        if (!process || entry->key >> 32 == process)
            ARRAY_PUSH(keys, entry->key);
    ARRAY_EACH (key, keys)
        dismiss(time_accounting, *key);
    ARRAY_FREE(keys);
}

static struct employee *employee_for(struct time_accounting *time_accounting, uint32_t process, uint32_t serial) {
    struct employee *employee = map_get_pointer(&time_accounting->threads, thread_key(process, serial));
    if (employee)
        return employee;
    /* Only if the records of threads' ends were lost. Starting afresh costs the names of the live ones. */
    if (time_accounting->threads.count == MAX_THREADS)
        dismiss_all(time_accounting, 0);
    employee = allocate(sizeof *employee);
    employee->sheet = (struct timesheet){
        .process = process, time_accounting->pool, time_accounting->on_weighted_sample, time_accounting->context};
    strcpy(employee->name, "(unknown thread)");
    map_put_pointer(&time_accounting->threads, thread_key(process, serial), employee);
    return employee;
}

static void find_profiled_thread(struct time_accounting *time_accounting, struct employee *employee) {
    const struct employer *employer = map_get_pointer(&time_accounting->processes, employee->sheet.process);
    bool is_main = employer && employer->pid == employee->tid;
    employee->sheet.profiled_thread =
        profiled_thread_for(time_accounting, (struct profiled_thread){0, employer ? employer->name : "", employee->name,
                                                                      is_main ? NULL : employee->routine, is_main});
}

static void name_thread(struct time_accounting *time_accounting, const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct employee *employee = employee_for(time_accounting, thread->process, thread->serial);
    if (!employee->routine)
        employee->routine = stack_pool_hold(time_accounting->pool, item->stack);
    /* One thread may name another, so the records can come in either order. */
    if (item->entry.time_ns >= employee->named_ns) {
        employee->named_ns = item->entry.time_ns;
        employee->tid = thread->tid;
        strncpy(employee->name, thread->name, LONGEST_NAME);
    }
    if (employee->sheet.profiled_thread)
        find_profiled_thread(time_accounting, employee);
}

static void take_item(struct time_accounting *time_accounting, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_EVENT && timesheet_wants(&entry->event)) {
        ARRAY_PUSH(time_accounting->events, item);
    } else if (entry->type == ENTRY_THREAD && entry->thread.name) {
        name_thread(time_accounting, item);
    } else if (entry->type == ENTRY_THREAD_END || entry->type == ENTRY_PROCESS_END) {
        ARRAY_PUSH(time_accounting->ended, *entry);
    } else if (entry->type == ENTRY_PROCESS && !map_get(&time_accounting->processes, entry->process.id)) {
        struct employer *employer = allocate(sizeof *employer);
        *employer = (struct employer){entry->process.pid, entry->process.name};
        map_put_pointer(&time_accounting->processes, entry->process.id, employer);
    }
}

static void take_end(struct time_accounting *time_accounting, const struct entry *end) {
    if (end->type == ENTRY_THREAD_END) {
        dismiss(time_accounting, thread_key(end->thread.process, end->thread.serial));
        return;
    }
    dismiss_all(time_accounting, end->process.id);
    free(map_get_pointer(&time_accounting->processes, end->process.id));
    map_put(&time_accounting->processes, end->process.id, 0);
}

static int by_thread(const void *a, const void *b) {
    const struct event *first = &(*(const struct item *const *)a)->entry.event;
    const struct event *second = &(*(const struct item *const *)b)->entry.event;
    int order = COMPARE(thread_key(first->process, first->thread), thread_key(second->process, second->thread));
    return order ? order : timesheet_order(first, second);
}

void time_accounting_add(struct time_accounting *time_accounting, const struct batch *batch) {
    size_t ended_earlier = time_accounting->ended.count;
    ARRAY_EACH (item, batch->items)
        take_item(time_accounting, item);
    ARRAY_SORT(time_accounting->events, by_thread);
    ARRAY_EACH (item, time_accounting->events) {
        const struct event *event = &(*item)->entry.event;
        struct employee *employee = employee_for(time_accounting, event->process, event->thread);
        if (!employee->sheet.profiled_thread)
            find_profiled_thread(time_accounting, employee);
        timesheet_add(&employee->sheet, event, (*item)->stack);
    }
    time_accounting->events.count = 0;
    for (size_t index = 0; index < ended_earlier; index++)
        take_end(time_accounting, &time_accounting->ended.items[index]);
    ARRAY_REMOVE(time_accounting->ended, 0, ended_earlier);
}

const struct profiled_thread *time_accounting_profiled_thread(struct time_accounting *time_accounting, uint32_t process,
                                                              uint32_t serial) {
    struct employee *employee = map_get_pointer(&time_accounting->threads, thread_key(process, serial));
    if (employee && !employee->sheet.profiled_thread)
        find_profiled_thread(time_accounting, employee);
    return employee ? employee->sheet.profiled_thread : NULL;
}

void time_accounting_finish(struct time_accounting *time_accounting) {
    dismiss_all(time_accounting, 0);
}

void time_accounting_free(struct time_accounting *time_accounting) {
    time_accounting_finish(time_accounting);
    MAP_EACH (entry, time_accounting->processes)
        free(map_entry_pointer(entry));
    MAP_EACH (entry, time_accounting->profiled_threads)
        free(map_entry_pointer(entry));
    map_free(&time_accounting->processes);
    map_free(&time_accounting->threads);
    map_free(&time_accounting->profiled_threads);
    catalog_free(&time_accounting->names);
    ARRAY_FREE(time_accounting->ended);
    ARRAY_FREE(time_accounting->events);
}
